// The commands and their options as data. It is read from the parser itself, so completions cannot fall behind it.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

struct OptionSyntax {
  Strings flags;            // With their dashes. A positional argument has none.
  std::string placeholder;  // As --help shows the value. It is empty for a flag that takes none.
  std::string help;
  bool repeated = false;
};

struct CommandSyntax {
  std::string name, summary;
  std::vector<OptionSyntax> options;
};

// The first has no name: it is the program before any command.
std::vector<CommandSyntax> ProgramSyntax();

}  // namespace assay
