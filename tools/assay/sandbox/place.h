// Where commands run.
#pragma once

#include "tools/assay/base/process.h"

namespace assay {

struct Place {
  fs::path root;
  fs::path stem;  // The start of the paths of what belongs to it and lies beside it, such as locks and caches.
  Env env = CurrentEnv();
  std::vector<int> locks;
  bool is_copy = false;

  fs::path Beside(const std::string& suffix) const { return stem.native() + suffix; }
};

}  // namespace assay
