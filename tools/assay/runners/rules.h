// What a gate says about how its run is to be judged.
#pragma once

#include <map>

#include "tools/assay/base/text.h"

namespace assay {

// Lets some tests skip. Each condition that is given must hold.
struct Allowance {
  std::string test;    // A name, in which `*` stands for any text.
  std::string reason;  // A part of the reason that the skip gives, likewise.
  Strings on;          // Compute capabilities, one of which every card of the run has.
  std::string why;     // For reviewers.
};

struct Rules {
  std::string runner;
  std::string pass_line;
  // Regular expressions that add to the default. An empty list turns the default off.
  std::optional<Strings> skip_lines;
  std::optional<Strings> fail_lines;
  std::vector<Allowance> allow_skip;
  std::optional<std::vector<int>> not_measured_exits;
  std::int64_t min_tests = 1;
  Strings require_tests;  // Each must name a test that passed.
  std::string select;     // For a plain gate: the arguments that make its command run only some tests.
};

}  // namespace assay
