#!/usr/bin/env bash
# Starts each program of `cargo test`. The standard harness then captures what each test prints and shows it at the
# end, so that no line is torn and each has an owner. libtest_log.cc reads the lines that start with "assay: ".

# rustdoc drops what a passing doc-test prints.
run_doc_test() {
  local printed status line
  printed=$("$@" 2>&1 9>&-)
  status=$?
  printf '%s\n' "$printed" >&2
  if ((status == 0)) && [[ -n $printed ]]; then
    while IFS= read -r line; do
      printf '\nassay: a doc-test printed: %s\n' "$line" >&9
    done <<<"$printed"
  fi
  exit "$status"
}

run_standard_harness() {
  local program=$1 kept=() word order=together
  for word in "${@:2}"; do
    case $word in
      -q | --quiet | --nocapture | --no-capture | --show-output) ;;
      *) kept+=("$word") ;;
    esac
  done
  if [[ ${RUST_TEST_THREADS-} == 1 || " $* " == *" --test-threads"[\ =]"1 "* ]]; then
    order="in turn"
  fi
  echo "assay: sources are in $PWD" >&2
  echo "assay: tests of $CARGO_PKG_NAME in ${program##*/} run $order" >&2
  unset RUST_TEST_NOCAPTURE
  exec "$program" --show-output "${kept[@]}" 9>&-
}

# Since the 2024 edition, one program holds many doc-tests, and starts the program that this variable names for each.
if [[ ${RUSTDOC_DOCTEST_BIN_PATH-} == "${BASH_SOURCE[0]}" ]]; then
  RUSTDOC_DOCTEST_BIN_PATH=$ASSAY_DOC_TESTS run_doc_test "$ASSAY_DOC_TESTS" "$@"
elif [[ -n ${RUSTDOC_DOCTEST_BIN_PATH-} ]]; then
  ASSAY_DOC_TESTS=$1 RUSTDOC_DOCTEST_BIN_PATH=${BASH_SOURCE[0]} exec "$@"
elif [[ ${1##*/} == rust_out ]]; then
  run_doc_test "$@"
elif grep -qaF RUST_TEST_TIME_UNIT "$1"; then
  run_standard_harness "$@"
fi
exec "$@" 9>&-
