#include "tools/assay/nightly/run_history.h"

namespace assay {

void RunHistory::Add(RecordFile file) {
  std::string lane, run;
  bool known = true;
  for (Line& line : file.lines) {
    const auto open = [&](const auto& record) {
      lane = record.lane;
      run = record.run;
      known = true;
    };
    if (const auto* merged = std::get_if<records::MergedRun>(&line)) {
      open(*merged);
      runs.push_back(*merged);
    } else if (const auto* plan = std::get_if<records::ShardPlan>(&line)) {
      open(*plan);
    } else if (const auto* bad = std::get_if<BadLine>(&line)) {
      known = false;  // It may have been the line that opens another lane's run.
      problems.push_back(bad->why + (&line == &file.lines.back() ? "" : "; the rest of its run is left out"));
    } else if (auto* result = std::get_if<Result>(&line); result != nullptr && known) {
      results.push_back({lane, run, std::move(*result)});
    }
  }
}

RunHistory ReadHistory(const fs::path& path) {
  RunHistory past;
  for (const fs::path& file : RecordFilesAt(path)) {
    past.Add(ReadRecordFile(file));
  }
  return past;
}

}  // namespace assay
