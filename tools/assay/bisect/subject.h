// What a bisection asks about: a whole gate, or the tests in it that have one name.
#pragma once

#include <functional>

#include "tools/assay/bisect/search.h"
#include "tools/assay/sandbox/sandbox.h"

namespace assay::bisect {

// What one look at a commit has shown.
struct Look {
  Reading::Kind kind = Reading::Kind::kUnmeasurable;
  std::string note;  // For the user.
  fs::path log;
};

class Subject {
 public:
  // `test` is empty for the whole gate.
  Subject(const Gate& gate, std::string test);

  const TestFilter& filter() const { return filter_; }

  // It tries the test alone on the bad end, and keeps to that unless the test runs, or fails, only with the others.
  // Returns a run under the filter that it chose. Refuses a name that none of the gate's tests has.
  RunResult ChooseFilter(const std::function<RunResult(const TestFilter&)>& run, bool must_fail);

  // Passed, failed or unmeasurable.
  Look Judge(const RunResult& run) const;
  // Whether the command ran and says nothing of the test.
  bool Omits(const RunResult& run) const;
  // 0 when the framework gives no time.
  double SecondsOf(const RunResult& run) const;

 private:
  Judgement PartOf(const RunResult& run) const;

  const Gate& gate_;
  const std::string test_;
  TestFilter filter_;
};

}  // namespace assay::bisect
