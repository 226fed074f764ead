// For the tests of what a config may not say.
#pragma once

#include "tools/assay/config/config.h"

namespace assay::test {

// The message with which the text of a config is refused, or "accepted".
inline std::string Refusal(const std::string& text) {
  try {
    ParseConfig(text);
  } catch (const Refused& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace assay::test
