// What may be typed next on assay's command line. The shells' scripts in completions/ only pass words to and fro.
#pragma once

#include "tools/assay/cli/syntax.h"

namespace assay {

struct Suggestion {
  std::string word, help;
};

struct Completion {
  std::vector<Suggestion> suggestions;
  bool files = false;  // assay does not know the values, so the shell offers file names.
};

// `words` follow the program's name, and the last is the one being typed.
Completion CompleteWords(Strings words);

}  // namespace assay
