// How often each test passed and failed in some runs of one gate. It keeps a hash of each name and no text, so the
// caller brings a test's failure again to get its record.
#pragma once

#include <unordered_map>

#include "records/harness_kinds.h"
#include "records/nightly_kinds.h"
#include "tools/assay/store/test_records.h"

namespace assay {

class TestCounts {
 public:
  void Add(const records::TestResult& test, std::int64_t runs = 1);

  bool HasFailed(const records::TestResult& test) const;
  bool AnyFlaky() const { return flaky_ > 0; }

  // The record for a test's failure in `run`, if the test has also passed. The test is then forgotten.
  std::optional<records::FlakyTest> TakeIfFlaky(const records::TestResult& failure, const records::GateResult& run);

 private:
  struct Counts {
    std::int32_t passed = 0, failed = 0;

    bool flaky() const { return passed > 0 && failed > 0; }
  };

  std::unordered_map<std::uint64_t, Counts> counts_;
  std::int64_t flaky_ = 0;
};

records::FlakyGate FlakyGateOf(const records::GateResult& last_failure, std::int64_t passed, std::int64_t failed);

}  // namespace assay
