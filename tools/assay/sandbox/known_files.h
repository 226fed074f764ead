// Files that tools keep for their own purposes, and that the general rules about what was read must pass over.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

// What a build tool keeps for itself and checks by itself, such as Ninja's log and cargo's fingerprints.
bool IsBookkeeping(std::string_view path);

// Devices, and caches of which the content decides no result. Bytecode is among them, since it is counted as its
// source.
bool IsIncidental(std::string_view path);

// An entry of ccache's or sccache's store, wherever that lies.
bool IsInCompilerCache(std::string_view path);

// A list of headers that a compiler wrote for make.
bool IsDependencyList(std::string_view path);

// The files without which CMake configures a folder anew.
bool HoldsConfiguration(std::string_view path);

// Whether it belongs to a Python, conda or Node environment that lies below `root`.
bool IsInEnvironment(const fs::path& root, const std::string& path);

// A source or a header of C, C++, CUDA or Rust.
bool IsCompiledSource(const fs::path& path);

// A program, a library or an object file.
bool IsCompiledFile(const fs::path& file);

// Whether both are regular files, and are equal.
bool HaveSameBytes(const fs::path& a, const fs::path& b);

// An entry of the folder's CMakeCache.txt; empty when there is none.
std::string CacheEntry(const fs::path& folder, const std::string& name);

}  // namespace assay
