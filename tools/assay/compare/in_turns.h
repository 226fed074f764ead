// `assay compare --run`: times two commands in turns, so that each pair of samples shares the machine's drift.
#pragma once

#include "records/probe_kinds.h"
#include "tools/assay/base/files.h"

namespace assay {

struct Turns {
  std::string base, fresh;  // Shell scripts.
  double threshold = 0;
  std::optional<int> repetitions;
  std::optional<double> seconds, wait_s;
  Progress remark;
  std::function<void(const fs::path&)> show_log;  // Of a command that failed, before it is refused.
};

struct TimedInTurns {
  records::Witness before, after;
  records::Comparison comparison;
};

// Holds the lease meanwhile. Refuses a command that fails.
TimedInTurns TimeInTurns(const Turns& turns);

}  // namespace assay
