// Finds out why a strict run failed, when only a test's assertion has shown the failure.
//
// The failed tests run again with fewer and fewer of the sites disturbed: first with one condition at a time, and then
// with half of that condition's sites at a time. What is left names the allocation or the stream, and a kernel.
#pragma once

#include "tools/assay/watch/watch.h"

namespace assay {

struct StrictTrial {
  bool failed = false;
  CardJournal journal;
};

// Runs some failed tests again, as an ordinary run if there is no Strictness. Returns nothing when the time for such
// runs is up, or when one cannot be made.
using RunStrictTrial = std::function<std::optional<StrictTrial>(const std::optional<Strictness>& strict)>;

struct StrictCause {
  std::string text;
  bool is_the_programs = true;  // False when the program is right, and only cannot run with another allocator.
};

// The search runs only the first failed test. `run_all` is null if no other failed.
StrictCause FindStrictCause(const Strictness& failed, const RunStrictTrial& run_first, const RunStrictTrial& run_all);

}  // namespace assay
