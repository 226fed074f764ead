// The files of scripts/, which run inside a gate and make its framework tell all. The build embeds them, so that assay
// stays one program, and a runner writes them out for each run.
#pragma once

#include <string_view>

namespace assay {

// The text of the file with this name.
std::string_view Script(std::string_view name);

}  // namespace assay
