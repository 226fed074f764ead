// What a verification comes to: one verdict over gates, signatures and reviews, the lines that explain it, and what to
// do next. The terminal and the Markdown summary show the same lines, with no secret or home folder in them.
#pragma once

#include "tools/assay/policy/trusted_verify.h"

namespace assay {

struct VerifyReport {
  struct Line {
    std::string word, subject, why;
    Verdict verdict;
  };
  std::vector<Line> lines;
  Verdict verdict = Verdict::kNotMeasured;
  std::string total;
  Strings next;
};

// `approved` says that a maintainer has approved the gates that are retired. `publish` is the command that ends the
// next step, by making evidence of the new results; it may be empty.
VerifyReport ReportOn(const TrustedVerification& found, bool approved, const std::string& publish);

VerifyReport ReportOnRefusal(const Refused& error);

}  // namespace assay
