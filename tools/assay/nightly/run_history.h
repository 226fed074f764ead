// The results of earlier runs, each with the lane and run that it was part of.
#pragma once

#include "tools/assay/nightly/record_file.h"

namespace assay {

struct PastResult {
  std::string lane, run;  // Empty for a result of no lane, which speaks for every lane that has its gate.
  Result result;

  bool SpeaksFor(const std::string& name) const { return lane.empty() || lane == name; }
};

struct RunHistory {
  std::vector<PastResult> results;
  std::vector<records::MergedRun> runs;
  Strings problems;  // Lines that could not be read.

  void Add(RecordFile file);
};

// A file, or a folder of them.
RunHistory ReadHistory(const fs::path& path);

}  // namespace assay
