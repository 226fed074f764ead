// GoogleTest's console output, wherever it turns up. Its markers count anywhere in a line, since a test may leave its
// own line open.
#pragma once

#include "tools/assay/runners/findings.h"

namespace assay {

class GtestLog {
 public:
  explicit GtestLog(Findings& findings) : findings_(findings) {}
  // Returns whether the line is GoogleTest's own, and so needs no other reading.
  bool Line(std::string_view line);
  void Finish();
  // Adds the tests that a run only counted. A report would name them.
  void AddUnnamed();

  const std::string& current_test() const { return current_; }

  std::int64_t summaries = 0;
  std::int64_t brief_summaries = 0;
  bool brief = false;              // A run named no tests, as under --gtest_brief.
  bool skipped_all = false;        // A skip outside any test.
  std::int64_t unnamed_skips = 0;  // Skipped or disabled tests that a run counted and did not name.

 private:
  bool Marker(std::string_view text);
  void Banner(std::string_view text);
  std::string Result(std::string_view text);
  void Passed(std::string_view text);
  void Failed(std::string_view text);
  void Skipped(std::string_view text);

  void Remark(std::string_view line);
  bool SkipDetail(std::string_view line);
  void SkipRemark(std::string_view line);
  void ReportUnanswered();
  void AbandonTest();
  void AbandonRun();

  Findings& findings_;
  std::string current_;
  std::string skip_detail_;
  bool wants_skip_detail_ = false;
  Strings brief_reasons_;  // Of the skips that brief runs printed.
  bool after_brief_run_ = false;
  std::int64_t unnamed_passes_ = 0;
  std::string assertion_;                  // From the first failure of the running test on.
  std::string unanswered_;                 // The place of a failure that no failed result has followed yet.
  std::optional<std::int64_t> announced_;  // Set while a run is open.
  std::int64_t results_ = 0;
  std::int64_t uncounted_skips_ = 0;  // Skips printed by a brief run, less those that its summary counts.
  std::int64_t named_skips_ = 0;
  std::int64_t named_disabled_ = 0;
};

}  // namespace assay
