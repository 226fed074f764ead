// assay's other programs, such as assay-mutgen and the probes, which are installed in the same folder as it is.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

fs::path OwnFolder();

// The one in that folder, or else the one on the PATH.
std::optional<fs::path> FindCompanion(const std::string& name);

}  // namespace assay
