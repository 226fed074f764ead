// Finds the sites of C, C++ and CUDA files.
#pragma once

#include "tools/assay/sandbox/context.h"

namespace assay {

enum class ListedSites { kMutants, kStores };

// Runs assay-mutgen, unless its last listing was of the same files in the same tree. Without a compilation database in
// the working tree at `root`, the gates' builds make theirs in a scratch copy.
std::string ListSites(const Context& context, const fs::path& root, const Strings& files, const Gates& gates,
                      bool fresh, ListedSites what = ListedSites::kMutants);

}  // namespace assay
