// Puts a gate's `inputs` into the text of assay.toml. The file is the user's, so it is edited in place and not written
// anew: every other byte stays as it is. The key goes to the gate itself, never to a template, a set or a matrix
// that other gates share. The result is expanded again, and must differ from the original in that key alone.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// `inputs = [...]`, wrapped at 120 columns, with no final line end.
std::string InputsLine(const Strings& patterns);

// Replaces or adds the key. Throws Refused, with the cause, where it cannot.
std::string WithInputs(std::string_view toml, const std::string& gate, const Strings& patterns);

}  // namespace assay
