// The tests of a gate's latest runs, in .assay/test_results/GATE/{passed,other}/TIME.KEY.OUTCOMES.jsonl.gz.
//
// They lie apart from the results, so that only `history` and a reused pass pay for reading them. Passes and other runs
// each have their own room, so that no number of passes pushes out a rare failure. A gate that has never named a test
// has no folder.
#pragma once

#include <map>

#include "records/harness_kinds.h"
#include "tools/assay/base/files.h"
#include "tools/assay/store/test_records.h"

namespace assay {

// Where the test_result records of one run lie: in a kept file, or in a part of a user's file of records.
struct TestsPlace {
  fs::path file;
  std::int64_t begin = 0, end = INT64_MAX;
  std::uint64_t outcomes = 0;  // Equal for runs in which every test ended alike. 0 when it is not known.
};

// Passes those bytes to `sink` piece by piece. False when the file is gone or damaged.
bool ReadPiecesAt(const TestsPlace& place, const std::function<void(std::string_view)>& sink);

class KeptTests {
 public:
  KeptTests(const fs::path& state, const std::string& gate) : folder_(state / "test_results" / gate) {}

  void Add(const records::GateResult& result, const TestRecords& tests) const;

  // Those of the latest pass with this key. Nothing when they are no longer kept.
  std::optional<TestRecords> OfPass(const std::string& key) const;

  // By the `finished_us` of each run.
  std::map<std::int64_t, TestsPlace> Places() const;

 private:
  fs::path folder_;
};

}  // namespace assay
