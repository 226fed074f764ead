// What nvcc gives every CUDA file without an #include, and clang 19 does not.
#pragma once

#include <string>

namespace assay::mutgen {

// A header for the parser to read before each file. It only declares, since nothing is compiled from it.
std::string NvccPrelude();

}  // namespace assay::mutgen
