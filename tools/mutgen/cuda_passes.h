// The flags with which libclang sees CUDA code as each of nvcc's passes does.
#pragma once

#include "tools/assay/base/files.h"

namespace assay::mutgen {

// The host's pass, and then the device's for each architecture that `command` builds. `stubs` is a
// folder to write in.
std::vector<Strings> CudaPasses(const Strings& command, const fs::path& folder, const fs::path& stubs);

}  // namespace assay::mutgen
