// Which files are C, C++ or CUDA, and which of them may include which.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

bool IsCode(std::string_view path);
bool IsHeader(std::string_view path);

// Those of `files` that are among `changed`, or that name a changed header, themselves or through other headers. It
// goes by the headers' file names, so it errs towards more.
Strings ChangedAndIncluders(const fs::path& root, const Strings& files, const NameSet& changed);

}  // namespace assay
