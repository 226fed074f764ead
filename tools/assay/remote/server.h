// `assay serve`: the far end of `--on`, which answers the calls on its standard input.
//
// The end of that input, or a long silence, has the effect of Ctrl-C: the gates' processes are ended and the cards are
// freed.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

// `home` holds the mirrors of projects.
void Serve(const fs::path& home);

}  // namespace assay
