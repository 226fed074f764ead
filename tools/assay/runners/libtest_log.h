// One run of Rust's standard test harness, from "running N tests" to its summary.
//
// The harness writes a result's line in pieces, and other writers may get between them. So the lists at the end say
// which tests passed and failed, the summary says how many, and a test whose line is torn gets the outcome that is
// left.
#pragma once

#include "tools/assay/runners/doc_test_errors.h"
#include "tools/assay/runners/output.h"
#include "tools/assay/runners/rust_panics.h"

namespace assay {

struct LibtestSummary {
  bool ok = false;
  std::int64_t passed = 0, failed = 0, ignored = 0, measured = 0;
};

class LibtestLog {
 public:
  // `log` takes the lines of no test.
  LibtestLog(LineRules& rules, Output& log, Findings& findings, StrayPanics& strays)
      : rules_(rules), log_(log), findings_(findings), strays_(strays) {}

  // With `in_turn`, a line that comes between a test's name and its result is that test's.
  void Start(std::string parent, std::int64_t announced, bool in_turn);
  bool running() const { return announced_.has_value(); }
  // Whether the lines that come now are what one test printed, however they may read.
  bool in_section() const { return section_.has_value(); }
  // Returns whether the line is the summary, which ends the run.
  bool Line(std::string_view line);
  // Ends a run that gave no summary.
  void Abandon();

 private:
  enum class Result { kUnknown, kPassed, kFailed, kIgnored };
  struct Test {
    Result result = Result::kUnknown;
    bool should_panic = false;
    std::string why_ignored = "ignored";
    std::vector<Panic> panics;
  };

  bool IsOfAnInnerRun(std::string_view line);
  bool ListLine(std::string_view line);
  void DropList();
  void ResultLine(std::string_view line);
  std::string_view AfterResult(std::string_view text);
  void Printed(std::string_view line, std::string_view bare);
  void CloseSection();
  void CloseLive();
  void Summarize(const LibtestSummary& summary);
  void SettleTornResults(const LibtestSummary& summary);
  void ExplainDocTests(const std::vector<Panic>& panics);
  void ShareOutPanics();
  void AddTests();
  std::int64_t CountOf(Result result) const;

  LineRules& rules_;
  Output& log_;
  Findings& findings_;
  StrayPanics& strays_;

  Regex summary_{R"(test result: (\w+)\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured)"};
  Regex name_{R"((?|^test (.+?)|test ([\w:]+))( - should panic)?(?: - compile(?: fail)?)? +\.\.\.(?: |$))"};
  Regex terse_{R"(^[.iF]+)"};
  Regex section_start_{R"(^---- (.+) stdout ----$)"};
  Regex inner_start_{R"(^running \d+ tests?$)"};

  std::string parent_;
  std::optional<std::int64_t> announced_;
  bool in_turn_ = false;
  std::map<std::string, Test> tests_;
  std::string live_test_;
  std::optional<Output> live_;  // What that test printed while it ran, past the harness's capture.
  std::string awaited_;         // The test whose name has come, and whose result has not.

  std::string list_title_;  // "successes:" or "failures:", while its lines come.
  Strings list_;
  std::optional<Strings> successes_;

  std::string section_test_;
  std::optional<Output> section_;  // What that test printed.
  int inner_runs_ = 0;
  PanicLog section_panics_, loose_panics_;
  DocTestErrors doc_test_errors_;
  Strings failed_in_order_;
};

}  // namespace assay
