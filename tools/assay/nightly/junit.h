// Results as JUnit XML, for CI servers. They count <skipped> as success, so not_measured is an <error>.
//
// A gate has a case of its own before those of its tests, since it can fail or be not measured though none of them is.
#pragma once

#include "tools/assay/nightly/record_file.h"

namespace assay {

struct JunitCase {
  std::string group, name;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason, detail;
  double seconds = 0;
  TestRecords tests;  // Of a gate. Each is a further case.
};

JunitCase CaseOf(const Result& result, const TestRecords& tests = {});
std::string JunitXml(const std::vector<JunitCase>& cases);

// The parts of that text, for a writer that adds to a file: the head, each case, then the tail.
struct JunitTotals {
  std::int64_t cases = 0, failures = 0, errors = 0, skipped = 0;
  double seconds = 0;

  // -1 takes it out again.
  void Add(const JunitCase& one, int times = 1);
};
std::string JunitHead(const JunitTotals& totals);
std::string CaseXml(const JunitCase& one);
inline constexpr const char* kJunitTail = "  </testsuite>\n</testsuites>\n";

}  // namespace assay
