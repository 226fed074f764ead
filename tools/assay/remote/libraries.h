// What must travel with a program for it to start on a host that has nothing installed.
#pragma once

#include "tools/assay/base/loader_list.h"

namespace assay {

Libraries LibrariesOf(const fs::path& program);

// These work only with the loader that they were built with.
bool IsPartOfLibc(std::string_view name);

}  // namespace assay
