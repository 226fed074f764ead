// The named lists of patterns in `[inputs]`, which other lists take in as "@NAME". A file name may start with `@` too,
// so a pattern is a reference only in a file that has `[inputs]`, and only if all the rest of it is a name.
#pragma once

#include "tools/assay/config/placeholders.h"

namespace assay {

class PatternSets {
 public:
  // Checks every set, used or not.
  PatternSets(const TomlValue& file, ExpansionBudget& budget);

  // The list with its placeholders filled, and the patterns of each set in the place of its name.
  TomlValue Expand(const TomlValue& list, const Placeholders& placeholders) const;

 private:
  std::vector<TomlValue> PatternsOf(const TomlValue& list, const Placeholders& placeholders,
                                    const Strings& chain) const;
  std::vector<TomlValue> PatternsOfItem(const TomlValue& item, const Placeholders& placeholders, Strings chain) const;

  const std::optional<TomlValue> sets_;
  ExpansionBudget& budget_;
};

}  // namespace assay
