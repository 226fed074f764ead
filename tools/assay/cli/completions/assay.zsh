#compdef assay
# Completions of assay for zsh. assay itself works out the words.
_assay() {
  local -a lines described
  local line
  lines=("${(@f)$(${~words[1]} completions zsh -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  if [[ $lines[1] == files ]]; then
    compset -P '--*='
    _files
    return
  fi
  for line in "${(@)lines[2,-1]}"; do
    line=${${line//:/\\:}%$'\t'}
    described+=("${line/$'\t'/:}")
  done
  _describe assay described
}
if [[ $funcstack[1] == _assay ]]; then _assay "$@"; else compdef _assay assay; fi
