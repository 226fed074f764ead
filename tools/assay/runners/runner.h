// A runner is one file that knows a test framework's output, and one row in the table in runner.cc.
#pragma once

#include <memory>

#include "tools/assay/base/process.h"
#include "tools/assay/runners/junit_report.h"

namespace assay {

// Reads one run: every line of the log, then each report, then Finish.
class RunReader {
 public:
  RunReader(const Rules& rules, bool fail_lines_by_default = false) : line_rules_(rules, fail_lines_by_default) {}
  virtual ~RunReader() = default;

  virtual void Line(std::string_view line) { log_.Line(line, WithoutTestNumber(line)); }
  virtual void Report(const fs::path& path) {
    ++reports_;
    ReadJunitReport(path, line_rules_, findings, report_);
  }
  virtual void Finish() = 0;

  Findings findings;
  Strings reports_named;  // Shell patterns for the reports that the log points to.
  NameSet programs;       // The paths in the commands that the runner says it started.

 protected:
  // A gap when there is no report, or when it is of other tests than `logged`.
  void RequireReportOf(const NameSet& logged);

  LineRules line_rules_;
  Output log_{line_rules_};
  ReportSummary report_;
  int reports_ = 0;
};

struct Runner {
  std::string_view name;
  std::unique_ptr<RunReader> (*reader)(const Rules& rules);
  // Sets up a live run to show everything, with its reports in the empty folder `reports`.
  void (*steer)(Env& env, const fs::path& reports) = nullptr;
  std::vector<int> not_measured_exits;
  bool has_report = true;
  bool builds = false;  // Its command compiles what it runs.
};

Runner GtestRunner();
Runner CtestRunner();
Runner CargoRunner();
Runner PytestRunner();
Runner JunitRunner();
Runner PlainRunner();

// Throws Refused, with the nearest name.
const Runner& FindRunner(std::string_view name);

// pytest's "tests/a.py::Suite::test[x]" as its report spells it, "tests.a.Suite.test[x]". Other names are unchanged.
std::string DottedName(std::string_view id);

// Whether a name that a user wrote, in which only `*` is special, stands for this test.
bool NamesTest(std::string_view written, std::string_view test);

// Removes the inherited variables by which any framework selects, lists or wraps tests.
void ClearSelectors(Env& env);

// GoogleTest leaves this file in the reports folder when it exits before its end.
inline constexpr const char* kPrematureExitFile = "exited-early";

}  // namespace assay
