// What makes a kernel the same kernel: its instructions, its launch attributes, and all the code and data that it
// reaches.
#pragma once

#include <functional>

#include "tools/assay/kernels/cubin.h"

namespace assay {

struct Kernel {
  std::string symbol, arch, sha256;
  std::int64_t registers = 0, spills = 0, stack_bytes = 0;
  bool entry = false;  // It can be launched, which a device function cannot.
};

// Each function that has a section of its own, with no `arch`. `sass` gives the output of `cuobjdump -sass`, and is
// called only where kernels share a constant bank, to see which of them read it.
std::vector<Kernel> KernelsOf(const Cubin& cubin, const std::function<std::string()>& sass);

}  // namespace assay
