// The `PIN(YYYY-MM-DD): reason` lines that a change adds, in its files or its commit messages.
#pragma once

#include "tools/assay/tree/git.h"

namespace assay {

// Each well-formed PIN in the text, up to the end of its line.
Strings FindPins(std::string_view text);

class Pins {
 public:
  // A PIN that was only moved or copied is not added.
  Pins(const Git& git, const std::string& base, const std::string& head, const Git::Change& change);

  // The first that holds one of the names as a whole word, and not by chance.
  std::optional<std::string> Naming(const Strings& names) const;

 private:
  Strings added_;
};

}  // namespace assay
