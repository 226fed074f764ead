// A gate's or a build's command: a bash script, or an argument vector.
#pragma once

#include "tools/assay/base/process.h"

namespace assay {

struct Command {
  std::string script;
  Strings argv;

  bool empty() const { return argv.empty() && Trim(script).empty(); }

  // What to execute. A script runs with errexit and pipefail, so that no failure in it is lost.
  Strings Argv() const;

  // As a person would type it.
  std::string Text() const;

  // The words that may name files, with the variables of `env` put in. For a script this is a guess, which splits at
  // blanks and operators and honours quotes; a value after `=` or a one-letter flag counts as a word as well.
  Strings Words(const Env& env) const;
  // Whether it only runs this program, perhaps after a `cd`, so that words added at its end are the program's.
  bool IsOneCallOf(std::string_view program) const;
  void Append(const Strings& words);
};

// Replaces $NAME, ${NAME} and a leading ~/. Names that are unset or empty are added to `unset`.
std::string ExpandVariables(std::string_view text, const Env& env, Strings* unset = nullptr);

}  // namespace assay
