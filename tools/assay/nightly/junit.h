// Results as JUnit XML, for CI servers. They count <skipped> as success, so not_measured is an <error>.
#pragma once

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

}  // namespace assay
