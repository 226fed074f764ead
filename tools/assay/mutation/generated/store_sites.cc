#include "tools/assay/mutation/generated/store_sites.h"

#include <algorithm>
#include <array>

namespace assay {

bool IsStoreSite(const Site& site) {
  namespace kind = store_site;
  constexpr std::array kKinds = {kind::kKernel, kind::kValue,   kind::kSum,        kind::kCall,
                                 kind::kBits,   kind::kPointer, kind::kHiddenStore};
  return std::ranges::count(kKinds, site.mutator) > 0;
}

}  // namespace assay
