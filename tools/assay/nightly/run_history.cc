#include "tools/assay/nightly/run_history.h"

namespace assay {
namespace {

constexpr std::size_t kMostProblems = 1000;

void ReadOneFile(const fs::path& file, const HistoryReader& reader, Strings& problems) {
  PastResult then;
  bool after_bad_line = false;
  const auto open_run = [&](const auto& record) { then = {record.lane, record.run}; };
  ReadRecordLines(file, [&](Line line) {
    if (std::exchange(after_bad_line, false)) {
      problems.back() += "; the rest of its run is left out";
    }
    if (auto* result = std::get_if<Result>(&line)) {
      then.result = std::move(*result);
      reader.on_result(then);
    } else if (const auto* merged = std::get_if<records::MergedRun>(&line)) {
      open_run(*merged);
      reader.on_run(*merged);
    } else if (const auto* plan = std::get_if<records::ShardPlan>(&line)) {
      open_run(*plan);
    } else if (const auto* bad = std::get_if<BadLine>(&line)) {
      then.lane_known = false;
      after_bad_line = true;
      problems.push_back(bad->why);
    }
  });
}

}  // namespace

Strings HistoryReader::Read(const fs::path& path) const {
  Strings problems;
  for (const fs::path& file : RecordFilesAt(path)) {
    ReadOneFile(file, *this, problems);
    if (problems.size() > kMostProblems) {
      problems.resize(kMostProblems);
      problems.emplace_back("more lines cannot be read");
    }
  }
  return problems;
}

bool HoldsResults(const fs::path& file) {
  bool found = false;
  if (Stat(file).value_or(FileStat()).regular()) {
    HistoryReader{[&](const PastResult&) { found = true; }}.Read(file);
  }
  return found;
}

}  // namespace assay
