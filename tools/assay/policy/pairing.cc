#include "tools/assay/policy/pairing.h"

namespace assay {

double Likeness(const Strings& a, const Strings& b, double least) {
  const auto share = [&](std::size_t common) {
    return 2 * static_cast<double>(common) / static_cast<double>(a.size() + b.size());
  };
  if (a.empty() || b.empty() || share(std::min(a.size(), b.size())) <= least) {
    return 0;
  }
  std::unordered_map<std::string_view, int> unmatched;
  for (const std::string& word : a) {
    ++unmatched[word];
  }
  std::size_t common = 0;
  for (const std::string& word : b) {
    common += unmatched[word]-- > 0 ? 1 : 0;
  }
  return share(common) > least ? share(common) : 0;
}

bool Extends(const Strings& whole, const Strings& part) {
  if (whole.size() > 4 * part.size() + 16) {
    return false;
  }
  auto wanted = part.begin();
  for (const std::string& word : whole) {
    if (wanted != part.end() && word == *wanted) {
      ++wanted;
    }
  }
  return wanted == part.end();
}

}  // namespace assay
