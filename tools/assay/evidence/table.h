// The part of a block that people read, in the newest version. It cuts nothing and leaves nothing out: publish.h has
// already reduced the records to what is worth showing, so the payload has no text that the author cannot see. A new
// section needs a function here and the fields that it shows in publish.cc. Once a version is released, its table must
// never change by a byte.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

// The last item of a list of names that was shortened, where no count says by how much.
inline constexpr const char* kMoreNames = "...";

// `key` is empty for a block that is not signed.
std::string RenderTable(Evidence evidence, const std::string& key);

}  // namespace assay
