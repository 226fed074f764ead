# shellcheck shell=bash
# Completions of assay for bash. assay itself works out the words.
_assay() {
  local lines line
  mapfile -t lines < <("${1/#\~/$HOME}" completions bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=()
  for line in "${lines[@]:1}"; do
    printf -v line %q "${line%%$'\t'*}" # The name of a branch may hold what a shell would run.
    COMPREPLY+=("$line")
  done
  if [[ ${lines[0]-} == files ]]; then compopt -o default; fi
}
complete -F _assay assay
