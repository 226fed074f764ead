// Reading the results of earlier runs, each with the lane and run that it was part of.
//
// A history grows every night, so nothing here holds it. Each result is handed to the caller as it is read, and the
// caller keeps only what its question needs.
#pragma once

#include "tools/assay/nightly/record_file.h"

namespace assay {

struct PastResult {
  std::string lane, run;  // Empty for a result of no lane, which speaks for every lane that has its gate.
  Result result;
  bool lane_known = true;           // False after an unreadable line, which may have opened another lane's run.
  std::optional<TestsPlace> tests;  // Of a gate, unless it has none or they cannot be read again.
};

struct HistoryReader {
  std::function<void(const PastResult&)> on_result;
  std::function<void(const records::MergedRun&)> on_run = [](const records::MergedRun&) {};

  // Reads a file, or a folder of them. Returns a note for each line that could not be read, up to a limit.
  Strings Read(const fs::path& path) const;
};

bool HoldsResults(const fs::path& file);

}  // namespace assay
