// What one line of any program's output means under a gate's rules: its own `skip_lines` and `fail_lines`, and the
// defaults that an empty list turns off. The patterns are compiled once for a run, and shared by all its streams.
#pragma once

#include "tools/assay/runners/printed_skips.h"
#include "tools/assay/runners/rules.h"
#include "tools/assay/runners/test_programs.h"
#include "tools/assay/runners/tool_reports.h"

namespace assay {

class LineRules {
 public:
  // With `fail_by_default`, a line that starts with FAIL is a failure.
  LineRules(const Rules& rules, bool fail_by_default);

  // If one of the gate's own patterns matches, these give its group `test`, which is empty if it has none.
  std::optional<std::string_view> OwnSkip(std::string_view line);
  std::optional<std::string_view> OwnFailure(std::string_view line);

  bool IsUsualSkip(std::string_view line);
  bool IsUsualFailure(std::string_view line) const;
  bool has_usual_failures() const { return usual_failures_; }
  std::optional<ToolReport> ToolReportIn(std::string_view line);

  TestPrograms programs;  // What is learnt of these is shared likewise.

 private:
  bool usual_skips_, usual_failures_, fail_by_default_;
  std::vector<Regex> skip_, fail_;
  PrintedSkips printed_skips_;
  ToolReports tool_reports_;
};

}  // namespace assay
