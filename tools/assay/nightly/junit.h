// Results as JUnit XML, for CI servers. They count <skipped> as success, so not_measured is an <error>.
#pragma once

#include <map>

#include "tools/assay/nightly/record_file.h"

namespace assay {

struct JunitCase {
  std::string group, name;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason, detail;
  double seconds = 0;
};

JunitCase CaseOf(const Result& result);
std::string JunitXml(const std::vector<JunitCase>& cases);

// The parts of that text, for a writer that adds to a file: the head, each case, then the tail.
struct JunitTotals {
  std::map<Verdict, std::int64_t> cases;
  double seconds = 0;

  void Add(const JunitCase& one);
  void Remove(const JunitCase& one);
};
std::string JunitHead(JunitTotals totals);
std::string CaseXml(const JunitCase& one);
inline constexpr const char* kJunitTail = "  </testsuite>\n</testsuites>\n";

}  // namespace assay
