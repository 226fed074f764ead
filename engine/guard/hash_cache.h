// Hashes of large files, kept from one run to the next.
#pragma once

#include <string>

namespace engine::guard {

// The file's SHA-256. It is remembered in `folder` under the file's identity, size and times, unless the file is so new
// that another write could leave its times as they are.
std::string CachedSha256(const std::string& path, const std::string& folder);

}  // namespace engine::guard
