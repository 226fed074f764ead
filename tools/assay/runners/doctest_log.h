// doctest's console output, wherever it turns up. Its summary calls a test "skipped" whether the test is marked so or a
// filter left it out, so TestPrograms has to tell what that count means.
#pragma once

#include "tools/assay/runners/summed_run.h"

namespace assay {

class DoctestLog {
 public:
  explicit DoctestLog(Findings& findings) : run("doctest", findings) {}
  // Returns whether the line is doctest's own, and so needs no other reading.
  bool Line(std::string_view line);
  void Finish() { run.Abandon(); }

  SummedRun run;
  std::int64_t ran = 0, left_out = 0;  // Test cases, over all runs.

 private:
  bool Banner(std::string_view text);
  bool TestLine(std::string_view line);

  std::string test_;
  bool in_assertion_ = false;
};

}  // namespace assay
