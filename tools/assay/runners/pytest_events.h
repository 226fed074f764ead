// Reads what assay's pytest plugin, scripts/assay_pytest.py, wrote: one file of events for each pytest process.
#pragma once

#include "tools/assay/base/files.h"
#include "tools/assay/runners/output.h"

namespace assay {

struct PytestProcesses {
  std::int64_t started = 0;
  std::int64_t summaries = 0;  // How many of pytest's summary lines they account for, with those that tests printed.
  bool all_capture = true;     // Whether nothing that a test prints goes straight to the log.
};

void ReadPytestEvents(const fs::path& path, LineRules& rules, Findings& findings, PytestProcesses& processes);

// Matches pytest's last line. Its first group is "2 passed, 1 skipped".
Regex PytestSummaryLine();

}  // namespace assay
