// A runner is one file that knows a test framework's output, and one row in the table in runner.cc.
#pragma once

#include <memory>

#include "tools/assay/base/command.h"
#include "tools/assay/base/process.h"
#include "tools/assay/runners/judgement.h"
#include "tools/assay/runners/junit_report.h"

namespace assay {

// Reads one run: every line of the log, then each report, then Finish.
class RunReader {
 public:
  RunReader(const Rules& rules, bool fail_lines_by_default = false) : line_rules_(rules, fail_lines_by_default) {
    log_.is_gates_log = true;
  }
  virtual ~RunReader() = default;

  virtual void Line(std::string_view line) { log_.Line(line, WithoutTestNumber(line)); }
  virtual void Report(const fs::path& path) {
    ++reports_;
    ReadJunitReport(path, line_rules_, findings, report_);
  }
  virtual void Finish() = 0;
  // Whether the lines so far fail the run, whatever may follow.
  virtual bool HasFailed() const { return findings.AnyFailure() || log_.findings.AnyFailure(); }

  LineRules& line_rules() { return line_rules_; }
  int reports() const { return reports_; }

  Findings findings;
  Strings reports_named;  // Shell patterns for the reports that the log points to.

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
  void (*steer)(Command& command, Env& env, const fs::path& reports) = nullptr;
  // Applies as much of the filter as the command allows. Returns whether the run will be narrowed to named tests; it
  // may still run some others.
  bool (*select)(const Rules& rules, const TestFilter& filter, Command& command, Env& env) = nullptr;
  // Keeps the framework's tools inside a copy at `root`, above which lies the original. It is called for every gate,
  // since any script may start them; `in_use` says whether the gate has this runner.
  void (*confine)(const fs::path& root, bool in_use, Env& env) = nullptr;
  // Shell patterns for the reports that the command asks for by itself.
  Strings (*reports_asked_for)(const Command& command, const Env& env) = nullptr;
  // For a runner that builds: whether this `build` leaves its command nothing to compile.
  bool (*builds_ahead)(const Command& build) = nullptr;
  std::vector<int> not_measured_exits;
  // Where a process finds the name of the test that it is running. Where the framework sets none, a test's program may.
  const char* test_variable = "ASSAY_TEST";
  bool has_report = true;
  bool reads_pass_line = false;    // It has no tests of its own, and announces none.
  bool builds = false;             // Its command compiles what it runs.
  bool uses_build_folder = false;  // It takes its list of tests from a build folder, and keeps one log there.
  bool isolates_tests = false;     // Each test has its own process, so it acts the same with the others left out.
  bool stops_itself = false;     // Its `select` has it stop at a failure, and only its report names the test for sure.
  bool selects_parents = false;  // It can run a whole parent, and no single test inside one.
  // A C++ test program that starts is the business of the test that starts it.
  bool tests_check_their_programs = false;
};

Runner GtestRunner();
Runner CtestRunner();
Runner Catch2Runner();
Runner DoctestRunner();
Runner CargoRunner();
Runner NextestRunner();
Runner PytestRunner();
Runner JunitRunner();
Runner PlainRunner();

// Throws Refused, with the nearest name.
const Runner& FindRunner(std::string_view name);
// "gtest, ctest, ... or plain", for messages.
std::string RunnerNames();

// Runner::select and Runner::confine, for any runner.
bool SelectTests(const Rules& rules, const TestFilter& filter, Command& command, Env& env);
void ConfineTools(const Runner& runner, const fs::path& root, Env& env);

// What a TestFilter must hold for the tests with this outcome to run again.
Strings Selectors(const Runner& runner, const Judgement& judgement, TestOutcome outcome);

// Removes the inherited variables by which any framework selects, lists or wraps tests, or moves them off the card.
void ClearSelectors(Env& env);

// GoogleTest leaves this file in the reports folder when it exits before its end.
inline constexpr const char* kPrematureExitFile = "exited-early";

}  // namespace assay
