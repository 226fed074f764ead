// The files that describe a build.
#pragma once

#include <string_view>

namespace assay {

// Whether a file says how to build, so that a change to it may escape an incremental build.
bool IsBuildFile(std::string_view path);

}  // namespace assay
