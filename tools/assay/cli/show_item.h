// The result of a gate, a mutant or a probe, for people.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/nightly/record_file.h"

namespace assay {

// "killed" or "survived" for a mutant, and the verdict for the others.
std::string_view WordOf(const Result& result);

// One line, and for anything but a pass, why.
void ShowItem(const Result& result, Console& console);

}  // namespace assay
