// The recent runs of one gate in the order of time, though they are read in any order.
//
// It reaches back over the gate's last kPasses passes, which are in memory. A gate may fail for years, so each other
// run lies in a spool and takes 16 bytes here.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "records/harness_kinds.h"
#include "tools/assay/nightly/line_spool.h"
#include "tools/assay/store/kept_tests.h"

namespace assay {

// What tells when a failure began, of one gate_result.
struct PastRun {
  static constexpr records::KindName kKind{"past_run", 1, "Only ever written to a spool."};
  std::int64_t finished_us = 0;
  Verdict verdict = Verdict::kNotMeasured;
  std::string run, reason, digest, commit;
  bool uncommitted = false, reused = false;
  std::int64_t failed = 0;
  Strings failed_tests, skipped_tests;
  std::string tests_file;  // With the next three, a TestsPlace. Empty when the tests are not on record.
  std::int64_t tests_begin = 0, tests_end = 0, tests_outcomes = 0;

  static PastRun Of(const std::string& run, const records::GateResult& result, const std::optional<TestsPlace>& tests);
  records::FieldList Fields();
};

class Timeline {
 public:
  static constexpr std::size_t kPasses = 20;

  void Add(PastRun run, LineSpool& spool);

  // The newest first, and each once. Of two with the same time, the failure counts as the later.
  static std::vector<PastRun> Merge(const std::vector<const Timeline*>& timelines, const LineSpool& spool);

  std::int64_t latest_us() const { return latest_us_; }

 private:
  struct Spooled {
    std::int64_t finished_us, place;
  };

  bool IsTooOld(std::int64_t finished_us) const;
  void AddPass(PastRun pass);

  std::map<std::int64_t, PastRun> passes_;
  std::vector<Spooled> others_;
  std::int64_t latest_us_ = INT64_MIN;
};

}  // namespace assay
