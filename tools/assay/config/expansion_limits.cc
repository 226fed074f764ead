#include "tools/assay/config/expansion_limits.h"

#include <algorithm>

#include "tools/assay/base/files.h"

namespace assay {

void CheckGateCount(const TomlValue& place, std::size_t gates) {
  constexpr std::size_t kMaxGates = 2000;
  if (gates > kMaxGates) {
    place.Refuse(fmt::format("a config may have at most {} gates", kMaxGates));
  }
}

void ExpansionBudget::Spend(const TomlValue& value, std::size_t text_bytes) {
  constexpr std::size_t kBytesOfAValue = 32;
  constexpr std::size_t kMaxMiB = 32;
  spent_ += kBytesOfAValue + text_bytes;
  if (spent_ > kMaxMiB * kMiB) {
    value.Refuse(fmt::format("the config expands to more than {} MiB", kMaxMiB));
  }
}

TomlValue FollowReference(const TomlValue& use, const std::string& name, const TomlValue& section,
                          std::string_view what, const Strings& chain) {
  const std::optional<TomlValue> found = section.Find(name);
  if (!found) {
    Strings names;
    std::ranges::transform(section.Members(), std::back_inserter(names), &TomlValue::key);
    use.Refuse(Unknown(what, name, names));
  }
  if (const auto start = std::ranges::find(chain, name); start != chain.end()) {
    use.Refuse(fmt::format("{}s form a cycle: {} -> {}", what, Join({start, chain.end()}, " -> "), name));
  }
  if (chain.size() == kMaxExpansionDepth) {
    use.Refuse(fmt::format("{}s may be nested at most {} deep", what, kMaxExpansionDepth));
  }
  return *found;
}

}  // namespace assay
