// GoogleTest's console output, wherever it turns up. Its markers count anywhere in a line, since a test may leave its
// own line open.
#pragma once

#include "tools/assay/runners/findings.h"

namespace assay {

class GtestLog {
 public:
  explicit GtestLog(Findings& findings) : findings_(findings) {}
  void Line(std::string_view line);
  void Finish();

  const std::string& current_test() const { return current_; }

  std::int64_t summaries = 0;
  bool brief = false;          // A run named no tests, as under --gtest_brief.
  bool skipped_all = false;    // A skip outside any test.
  bool unnamed_skips = false;  // A run counted skipped or disabled tests that it did not name.

 private:
  bool Marker(std::string_view text);
  void Banner(std::string_view text);
  std::string Result(std::string_view text);
  void Remark(std::string_view line);
  void SkipRemark(std::string_view line);
  void AbandonTest();
  void AbandonRun();

  Findings& findings_;
  std::string current_;
  std::string skip_detail_;
  bool wants_skip_detail_ = false;
  bool current_failed_ = false;
  std::optional<std::int64_t> announced_;  // Set while a run is open.
  std::int64_t results_ = 0;
  std::int64_t uncounted_skips_ = 0;  // Skips printed by a brief run, less those that its summary counts.
  std::int64_t named_skips_ = 0;
  std::int64_t named_disabled_ = 0;
};

}  // namespace assay
