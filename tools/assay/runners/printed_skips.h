// The usual ways in which a test prints that it gives up. Build tools and the code under test say "Skipping" too, so
// the looser spellings count only if the line is not about such a chore.
#pragma once

#include "tools/assay/base/regex.h"

namespace assay {

class PrintedSkips {
 public:
  bool Match(std::string_view line);

 private:
  struct Patterns {
    Patterns();
    Regex of_none, certain, likely, of_a_chore;
  };
  std::optional<Patterns> patterns_;  // Compiled when a line first needs them.
};

}  // namespace assay
