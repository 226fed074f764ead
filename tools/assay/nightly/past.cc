#include "tools/assay/nightly/past.h"

namespace assay {

void Past::Add(RecordFile file) {
  std::string lane, run;
  // The first line is the one that names the lane.
  bool known = file.lines.empty() || !std::holds_alternative<BadLine>(file.lines.front());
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
      problems.push_back(bad->why + (known ? "" : "; the file's lane is unknown, so its results are left out"));
    } else if (auto* result = std::get_if<Result>(&line); result != nullptr && known) {
      results.push_back({lane, run, std::move(*result)});
    }
  }
}

Past ReadPast(const fs::path& path) {
  Past past;
  for (const fs::path& file : RecordFilesAt(path)) past.Add(ReadRecordFile(file));
  return past;
}

}  // namespace assay
