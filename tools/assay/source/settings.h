// The settings and lists in build files, flattened so that two versions of a file can be compared as sets. It reads any
// text, so a file that its own tool would refuse can still be compared with the one that mends it.
#pragma once

#include "tools/assay/source/tokens.h"

namespace assay {

// One value. A list gives one for each item.
struct Setting {
  std::string key;    // With the tables, keys and calls around it: "testPresets.filter.exclude.name", "cc_test.tags".
  std::string owner;  // The `name` that came before it in its table or call, or a call's first string.
  std::string value;
  auto operator<=>(const Setting&) const = default;
};

// From TOML, JSON, Meson or Bazel. These functions throw Refused as Tokens does.
std::vector<Setting> ReadSettings(std::string_view text);

// The items of the lists that a file's loops go through, written in the loop or in a variable.
Strings CMakeLoopItems(std::string_view text);
Strings MesonOrBazelLoopItems(std::string_view text);

}  // namespace assay
