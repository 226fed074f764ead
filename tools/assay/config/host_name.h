// The names of hosts, in `--on` and in a lane's `hosts`.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// The name of this machine among hosts.
inline constexpr const char* kThisMachine = "local";

inline constexpr const char* kWhatAHostIs =
    "a host is named as for ssh, such as gpu1 or me@gpu1, and starts with no dash";

// ssh would take a leading dash for one of its flags.
inline bool IsHostName(std::string_view name) {
  return !name.empty() && Trim(name) == name && !name.starts_with('-') && Printable(name) == name;
}

}  // namespace assay
