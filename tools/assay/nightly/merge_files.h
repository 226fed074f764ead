// The files that a merge reads and writes. An output may lie among the shards, so the two must be told apart.
#pragma once

#include "tools/assay/nightly/record_file.h"

namespace assay {

// Reads files and folders of shards, less an earlier merge in `out`. Refuses an `out` that is a shard. A path that is
// absent is a shard that never started and no slip in the command, so it gets only a remark.
std::vector<RecordFile> ReadShardFiles(const Strings& paths, const std::optional<std::string>& out,
                                       const Progress& remark);

bool StartsAsShard(const RecordFile& file);

// FOLDER/LANE/TIME.jsonl, and never an earlier run's file.
fs::path KeptFile(const fs::path& folder, const records::MergedRun& run);

}  // namespace assay
