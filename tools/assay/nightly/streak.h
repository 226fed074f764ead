// The failures of one gate or test since it last passed, and what they show of the change that broke it.
// This is the only place that decides which commits to suspect. The report and the workflow read its records.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "records/failing_since.h"
#include "tools/assay/nightly/timeline.h"

namespace assay {

class Streak {
 public:
  // What one run says of the gate or test.
  enum class Seen {
    kFailed,
    kPassed,
    kGatePassed,  // But the run's tests are not on record, so the test may not have been among them.
    kAbsent,      // The gate passed without this test.
    kUnmeasured,
  };

  // Takes runs from the latest failure backwards, until it has ended. They must outlive it.
  void GoBackTo(const PastRun& run, Seen seen);
  bool ended() const { return pass_ != nullptr; }

  const PastRun& first_failure() const { return *failures_.back(); }

  // Completes a record that already names the gate and the test.
  void Describe(records::FailingSince& record) const;

 private:
  const PastRun& FailureToBisectFrom() const;
  records::Onset FindOnset() const;
  std::string Summary(records::Onset onset) const;

  std::vector<const PastRun*> failures_;  // The latest first.
  const PastRun* pass_ = nullptr;
  bool only_gate_passed_ = false;
  // These two are of the runs before the first failure.
  std::int64_t unmeasured_ = 0;
  bool was_absent_ = false;
};

}  // namespace assay
