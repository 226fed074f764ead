// The options by which a doctest program runs only some test cases. doctest reports a test case that they leave out
// just as one that is marked to be skipped, so assay applies them again to tell the two apart.
#pragma once

#include <array>

#include "tools/assay/base/text.h"

namespace assay {

struct DoctestCase {
  std::string file, suite, name;
  bool is_marked = false;  // To be skipped. Only a program's own list says so.
};

class DoctestFilter {
 public:
  explicit DoctestFilter(const Strings& arguments);
  bool Selects(const DoctestCase& test) const;
  bool empty() const;
  // How many names it lists, or 0 if it does anything but list names in full.
  std::size_t ExactNames() const;

 private:
  struct Patterns {
    Strings included, excluded;
  };
  std::array<Patterns, 3> patterns_;  // For the file, the suite and the name.
};

// Whether the arguments turn on a switch, which may stand alone or have a value.
bool HasDoctestSwitch(const Strings& arguments, std::string_view name, std::string_view brief);

// Texts of which a doctest program holds one: a line of its own, or its names if the framework is in a library.
Strings DoctestMarks();

// The value of an option, which may have a long and a short name, any number of dashes, and the prefix "dt-".
std::optional<std::string_view> DoctestOption(std::string_view argument, std::string_view name, std::string_view brief);

}  // namespace assay
