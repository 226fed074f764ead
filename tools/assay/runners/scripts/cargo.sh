#!/usr/bin/env bash
# Stands first on a gate's PATH as `cargo`, and makes `cargo test` and `cargo nextest run` show everything, from
# wherever the gate calls them. It leaves the PATH before cargo starts, so a cargo that a test starts is plain.
here=${BASH_SOURCE[0]%/*}
PATH=:$PATH:
PATH=${PATH//":$here:"/:}
PATH=${PATH:1:-1}

# Cargo allows only one runner under `cfg(...)`. A runner for a named target goes before ours without complaint.
has_own_runner() {
  local folder=$PWD files=("${CARGO_HOME:-$HOME/.cargo}"/config{,.toml})
  while [[ $folder == /* ]]; do
    files+=("$folder"/.cargo/config{,.toml})
    folder=${folder%/*}
  done
  [[ " $* " == *" --config"* ]] && return 0
  grep -qsE '^\s*include\b' /.cargo/config{,.toml} "${files[@]}" && return 0
  grep -lsZ 'cfg(' /.cargo/config{,.toml} "${files[@]}" | xargs -0 -r grep -hE '^[^#]*\brunner\b' | grep -q .
}

cargo_test() {
  local runner="target.'cfg(all())'.runner=['bash', '''$here/cargo_test_runner.sh''']"
  echo "assay: cargo test starts" >&2
  if has_own_runner "${before[@]}" "$@"; then
    exec cargo "${before[@]}" test "$@"
  fi
  exec cargo "${before[@]}" test --config "$runner" "$@" 9>&2 # A doc-test reaches the log by descriptor 9.
}

# Sorts nextest's arguments into those of the run, less any that hide output, and those that also choose what to list.
sort_arguments() {
  local times
  while (($#)); do
    times=2
    [[ $1 == *=* || $1 == -j?* ]] && times=1
    case ${1%%=*} in
      --status-level | --final-status-level | --success-output | --failure-output) ;;
      -j* | --jobs | --test-threads | --retries | --flaky-result | --max-fail | --no-tests | --stress-count | \
        --stress-duration | --show-progress | --max-progress-running | --message-format | --message-format-version | \
        --extract-to)
        of_run+=("${@:1:times}")
        ;;
      --no-output-indent) times=1 ;;
      --fail-fast | --ff | --no-fail-fast | --nff | --no-capture | --nocapture | --hide-progress-bar | \
        --no-input-handler | -v | --verbose | --extract-overwrite | --persist-extract-tempdir)
        times=1
        of_run+=("$1")
        ;;
      *)
        times=1
        of_run+=("$1")
        of_list+=("$1")
        ;;
    esac
    shift "$((times < $# ? times : $#))"
  done
}

# nextest calls a test skipped whether it is ignored or a filter leaves it out.
list_ignored() {
  local listing line binary
  local runs_them=' --(run-ignored[ =](all|only|ignored-only)|ignored|include-ignored) '
  if [[ ! " $* " =~ $runs_them ]]; then
    listing=$(CARGO_TERM_COLOR=never NEXTEST_VERBOSE=false cargo "${before[@]}" nextest list \
      --run-ignored ignored-only --message-format human "$@" 2>/dev/null) || return 0
  fi
  while IFS= read -r line; do
    case $line in
      "    ("*) ;;
      "    "*) echo "assay: ignored: $binary ${line#    }" ;;
      *) binary=${line%:} ;;
    esac
  done <<<"$listing"
  echo "assay: no other test is ignored"
}

nextest_run() {
  local of_run=() of_list=()
  sort_arguments "$@"
  echo "assay: sources are in $PWD" >&2
  list_ignored "${of_list[@]}" >&2
  exec cargo "${before[@]}" nextest run "${of_run[@]}"
}

before=()
while [[ ${1-} == [+-]* ]]; do
  case $1 in --color | --config | -Z | -C) before+=("$1") && shift ;; esac
  before+=("${1-}")
  shift
done
case "${1-} ${2-}" in
  "test "* | "t "*) cargo_test "${@:2}" ;;
  "nextest run" | "nextest r") nextest_run "${@:3}" ;;
  *) exec cargo "${before[@]}" "$@" ;;
esac
