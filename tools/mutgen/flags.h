// From a command of g++, clang or nvcc to the flags with which libclang reads the same code.
#pragma once

#include "tools/assay/base/files.h"

namespace assay::mutgen {

// One list for each pass: CUDA has several. `stubs` is a folder to write in.
std::vector<Strings> ParserFlags(const Strings& command, const fs::path& folder, const fs::path& file,
                                 const fs::path& stubs);

}  // namespace assay::mutgen
