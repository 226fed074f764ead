// Files of records as shards, merges and history read them. A line that cannot be read is kept, with the cause.
#pragma once

#include <variant>

#include "records/generated_kinds.h"
#include "records/harness_kinds.h"
#include "records/nightly_kinds.h"
#include "records/unfinished_run.h"
#include "tools/assay/base/files.h"
#include "tools/assay/store/kept_tests.h"

namespace assay {

// For a line, and for what a file that is read whole holds beside its tests.
inline constexpr std::size_t kMaxRecordFileBytes = 256 * kMiB;

// The result of one item of work.
using Result = std::variant<records::GateResult, records::MutantResult, records::ProbeResult>;

// An item's name in a plan.
inline std::string GateItem(const std::string& name) { return "gate " + name; }
inline std::string MutantItem(const std::string& name) { return "mutant " + name; }
inline std::string ProbeItem(const std::string& words) { return "probe " + words; }
bool IsItem(std::string_view item);

std::string ItemOf(const Result& result);
Verdict VerdictOf(const Result& result);
std::int64_t FinishedUs(const Result& result);
std::string WriteResult(const Result& result);

// Whether the gate, mutant or probe really ran. One whose build failed did not.
bool Measured(const Result& result);

// The not_measured result of an item that has no other.
Result Unmeasured(std::string_view item, const std::string& reason, std::int64_t now_us);

// Neighbouring test_result records of one gate, and the bytes of the file that they take.
struct TestLines {
  std::string gate;
  TestRecords tests;
  std::int64_t begin = 0, end = 0;

  bool AreOf(const Result& result) const;
};
struct OtherRecord {
  std::string line;
};
struct BadLine {
  std::string why;  // Starts with "FILE:LINE: ".
};
using Line = std::variant<Result, records::ShardPlan, records::ShardEnd, records::MergedRun, records::UnprovenTests,
                          records::GeneratedSummary, records::UnfinishedRun, TestLines, OtherRecord, BadLine>;

struct RecordFile {
  std::string name;
  std::vector<Line> lines;
};

RecordFile ParseRecordFile(const std::string& name, std::string_view text);
RecordFile ReadRecordFile(const fs::path& path);

// The same line by line, for a file of any size.
void ReadRecordLines(const fs::path& file, const std::function<void(Line)>& visit);

// Passes over what is gone or cannot be read.
void ReadTestsAt(const TestsPlace& place, const TestVisitor& visit);

// The path itself, or for a folder every *.jsonl below it, sorted, without names that start with a dot.
std::vector<fs::path> RecordFilesAt(const fs::path& path);

}  // namespace assay
