// assay's copies and clones lie inside the project that they were made from. This finds that project again.
#pragma once

#include "tools/assay/tree/tree.h"

namespace assay {

// The root itself, unless it lies in a folder of assay's own.
inline fs::path UsersRoot(const fs::path& root) {
  return root.native().substr(0, root.native().find(fmt::format("/{}/", kStateFolder)));
}

}  // namespace assay
