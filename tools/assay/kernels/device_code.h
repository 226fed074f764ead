// The kernels of a program, library, archive, object or cubin, through cuobjdump.
#pragma once

#include "tools/assay/base/files.h"
#include "tools/assay/kernels/identity.h"

namespace assay {

struct DeviceCode {
  std::map<std::pair<std::string, std::string>, Kernel> kernels;  // By symbol and architecture.
  Strings ptx_only;                                               // Kernels that have no machine code to compare.
  Strings lto_only;  // Files whose kernels are LTO IR, which does not even show their names.
};

// Throws NotMeasured without cuobjdump, or where it needs nvdisasm and lacks it.
DeviceCode ReadDeviceCode(const fs::path& binary);

}  // namespace assay
