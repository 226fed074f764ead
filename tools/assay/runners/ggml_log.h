// ggml's test-backend-ops says "Skipping" of each backend that it was not asked for, and of the CPU, with which it
// compares the others. Every run says so, and it is a skip only if no backend is left to test.
#pragma once

#include "tools/assay/runners/findings.h"

namespace assay {

class GgmlLog {
 public:
  explicit GgmlLog(Findings& findings) : findings_(findings) {}
  // Returns whether the line is such a remark.
  bool Line(std::string_view line);
  void Finish();

 private:
  Findings& findings_;
  std::string remark_;
  bool follows_heading_ = false, tested_a_backend_ = false;
};

}  // namespace assay
