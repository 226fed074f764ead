// What the runs of one gate under `--repeat` come to together.
#pragma once

#include <map>

#include "tools/assay/run/test_counts.h"
#include "tools/assay/store/store.h"

namespace assay {

class Hunt {
 public:
  void Add(const GateRun& run);

  struct Conclusion {
    GateRun worst;  // The latest run with the worst verdict. A test that failed in any run is failed in it.
    std::map<Verdict, std::int64_t> runs;
    std::optional<records::FlakyGate> flaky_gate;
    std::vector<records::FlakyTest> flaky_tests;
  };
  // Once, after the last run.
  Conclusion Conclude();

 private:
  struct Failure {
    records::TestResult test;
    std::shared_ptr<const records::GateResult> run;
  };
  TestRecords TestsWithEveryFailure() const;

  Conclusion so_far_;
  TestCounts counts_;
  std::map<std::pair<std::string, std::string>, Failure> latest_failures_;  // By name and parent.
};

}  // namespace assay
