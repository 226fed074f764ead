// Names of device code.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// nvcc puts a hash of the source's path, and a name or number that other edits change, into the names of anonymous
// namespaces and static functions. This leaves only the file's name there.
std::string StableSymbol(std::string_view symbol);

// A name that is not mangled comes back as it is.
std::string Demangle(const std::string& symbol);

// The name with its namespaces, and without a return type, template arguments, parameters or anonymous namespaces. All
// instances of a template have the same one. It takes a symbol as nvcc or StableSymbol gives it.
std::string KernelName(const std::string& symbol);

// For a KernelName. Including a header of the toolkit compiles these into a program, though they are not its own.
inline bool IsOfToolkit(std::string_view name) { return name.starts_with("cub::") || name.starts_with("thrust::"); }

}  // namespace assay
