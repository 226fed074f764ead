// Which files are C, C++ or CUDA, which are copies of other projects' code, and which may include which. All of it goes
// by names, so that it needs no build.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

bool IsCode(std::string_view path);
bool IsHeader(std::string_view path);

// The start of a path from the root that names another project's code: a folder such as third_party, or a library in
// one file, such as doctest.h. Empty for the project's own files.
std::string_view VendoredPart(std::string_view path);

// Those of `files` that are among `changed`, or that name a changed header, themselves or through other headers. It
// goes by the headers' file names, so it errs towards more.
Strings ChangedAndIncluders(const fs::path& root, const Strings& files, const NameSet& changed);

}  // namespace assay
