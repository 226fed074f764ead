#include "tools/assay/nightly/merge_files.h"

#include <fmt/chrono.h>

namespace assay {
namespace {

template <class Record>
bool StartsWith(const RecordFile& file) {
  return !file.lines.empty() && std::holds_alternative<Record>(file.lines.front());
}

bool IsSameFile(const fs::path& file, const std::optional<std::string>& other) {
  std::error_code absent;
  return other && fs::equivalent(file, *other, absent);
}

}  // namespace

std::vector<RecordFile> ReadShardFiles(const Strings& paths, const std::optional<std::string>& out,
                                       const Progress& remark) {
  std::vector<RecordFile> files;
  for (const std::string& path : paths) {
    if (path != "-" && !Stat(path)) {
      remark(fmt::format("note: {} does not exist", path));
      continue;
    }
    for (const fs::path& file : RecordFilesAt(path)) {
      RecordFile read = ReadRecordFile(file);
      if (!IsSameFile(file, out)) {
        files.push_back(std::move(read));
      } else if (!read.lines.empty() && !StartsWith<records::MergedRun>(read)) {
        throw Refused(fmt::format("--out would overwrite the shard {}", file.native()));
      }
    }
  }
  return files;
}

bool StartsAsShard(const RecordFile& file) {
  return StartsWith<records::ShardPlan>(file) || StartsWith<records::UnfinishedRun>(file);
}

fs::path KeptFile(const fs::path& folder, const records::MergedRun& run) {
  const bool named = !run.lane.empty() && IsWordCharacter(run.lane.front()) && !Contains(run.lane, "/");
  const std::string time =
      fmt::format("{:%Y-%m-%dT%H%M%SZ}", fmt::gmtime(static_cast<std::time_t>(run.finished_us / 1'000'000)));
  for (int n = 1;; ++n) {
    fs::path file = (named ? folder / run.lane : folder) / (time + (n > 1 ? fmt::format("_{}", n) : "") + ".jsonl");
    if (!Lstat(file)) {
      return file;
    }
  }
}

}  // namespace assay
