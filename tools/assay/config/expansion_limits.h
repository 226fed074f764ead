// A few lines of templates, sets and matrices can stand for any amount of config, and `verify` reads configs that
// strangers wrote. So each step of an expansion is counted, and it is refused as soon as it passes a limit.
#pragma once

#include "tools/assay/config/toml_table.h"

namespace assay {

inline constexpr std::size_t kMaxExpansionDepth = 32;

void CheckGateCount(const TomlValue& place, std::size_t gates);

class ExpansionBudget {
 public:
  // Counts one value with so much text, and refuses at its line when the budget is spent.
  void Spend(const TomlValue& value, std::size_t text_bytes);

 private:
  std::size_t spent_ = 0;
};

// The table or list called `name` in `section`, where `use` refers to it. `chain` holds the names that are being
// expanded. Refuses an unknown name, a cycle and a chain that is too long.
TomlValue FollowReference(const TomlValue& use, const std::string& name, const TomlValue& section,
                          std::string_view what, const Strings& chain);

}  // namespace assay
