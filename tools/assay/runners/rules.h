// What a gate says about how its run is to be judged.
#pragma once

#include <map>

#include "tools/assay/base/text.h"

namespace assay {

struct Rules {
  std::string runner;
  std::string pass_line;
  // Regular expressions that add to the default. An empty list turns the default off.
  std::optional<Strings> skip_lines;
  std::optional<Strings> fail_lines;
  std::map<std::string, std::string> allow_skip;  // A test's name or a pattern with `*`, to the reason.
  std::optional<std::vector<int>> not_measured_exits;
  std::int64_t min_tests = 1;
};

}  // namespace assay
