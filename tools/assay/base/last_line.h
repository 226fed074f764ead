// The message of a program that failed. A traceback or a log has it last.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// The last line that is not blank.
inline std::string LastLineOf(std::string_view text) {
  text = Trim(text);
  return std::string(text.substr(text.rfind('\n') + 1));
}

}  // namespace assay
