#include "tools/assay/store/run_key.h"

#include "tools/assay/base/hash.h"

namespace assay {

std::string RunKey::Hash() const {
  Hasher hasher;
  for (const std::string& part :
       {digest, Join(files, "\n"), cards.card, cards.compute, cards.driver, Join(programs, "\n"), executable, change}) {
    hasher.Add(part + '\0');
  }
  return hasher.Hex();
}

}  // namespace assay
