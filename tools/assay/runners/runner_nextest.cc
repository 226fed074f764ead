// cargo-nextest. One process writes its log, with each test's output indented below its status, so the log tells all.
#include <algorithm>

#include "tools/assay/runners/cargo_tools.h"
#include "tools/assay/runners/rust_panics.h"

namespace assay {
namespace {

// One attempt at a test: its status line, and the output below it.
class Attempt {
 public:
  Attempt(TestId id, LineRules& rules) : id_(std::move(id)), output_(rules) {}

  void SetResult(std::string_view status, double seconds) {
    status_ = status;
    seconds_ = seconds;
  }
  bool has_result() const { return !status_.empty(); }
  bool Awaits(const TestId& id) const { return id == id_ && !has_result(); }
  bool passed() const { return status_ == "PASS" || status_ == "LEAK"; }

  void Line(std::string_view line) {
    const std::string start = "test " + id_.name;
    const std::size_t result = line.rfind(start + " ");
    if (line == "running 1 test" && !std::exchange(started_, true)) {
      return;
    }
    if (line.starts_with("test result: ") && Contains(line, " filtered out")) {
      ended_ = true;
      ignored_ = Contains(line, " 0 passed; 0 failed;");
    } else if (result != std::string_view::npos && Contains(line.substr(result), " ...")) {
      should_panic_ = line.substr(result + start.size()).starts_with(" - should panic");
      Printed(line.substr(0, result));
      panics_.Interrupt();
      Printed(Trim(line.substr(line.find(" ...", result) + std::size(" ...") - 1)), true);
    } else {
      Printed(line);
    }
  }

  void CloseInto(Findings& findings, StrayPanics& strays) {
    const std::vector<Panic> panics = panics_.Take();
    if (has_result() && !passed()) {
      findings.Fail(id_, Assertion(panics), seconds_);
    } else if (!has_result() || (started_ && !ended_)) {
      findings.Unfinished(id_);
    } else if (ignored_) {
      findings.Skip(id_, "ignored", seconds_);
    } else {
      findings.Pass(id_, seconds_);
    }
    if (passed() && !should_panic_) {
      strays.Add(id_, panics);
    }
    output_.CloseInto(findings, id_);
  }

 private:
  void Printed(std::string_view text, bool may_be_result = false) {
    if (!text.empty() && !(may_be_result && (text == "ok" || text == "FAILED"))) {
      panics_.Line(text);
      output_.Line(text);
    }
  }

  // An empty one leaves the place to the test's last lines.
  std::string Assertion(const std::vector<Panic>& panics) const {
    return panics.empty() && status_ != "FAIL" ? "nextest says " + status_ : Describe(panics);
  }

  TestId id_;
  std::string status_;
  double seconds_ = 0;
  Output output_;
  PanicLog panics_;
  bool started_ = false, ended_ = false, ignored_ = false, should_panic_ = false;
};

class NextestReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Line(std::string_view line) override {
    if (OfOurScript(line)) {
      return;
    }
    if (status_.Search(line)) {
      Status();
    } else if (summary_.Search(line)) {
      Summary(line);
    } else if (starting_.Search(line)) {
      Start();
    } else {
      Printed(line);
    }
  }

  void Finish() override {
    CloseAttempt();
    strays_.Finish(findings);
    log_.CloseInto(findings);
    if (summaries_ == 0 || running_) {
      findings.Gap("the log has no nextest summary");
    }
    if (log_.findings.compile_error && summaries_ == 0) {
      findings.Failure("cargo could not compile the tests");
    }
  }

 private:
  // What is known of the run since the last summary.
  struct Run {
    std::int64_t passes = 0, named_skips = 0;
    bool knows_ignored = false, shows_passing_output = false;
  };

  bool OfOurScript(std::string_view line) {
    if (Consume(line, "assay: ignored: ")) {
      const std::size_t blank = std::min(line.find(' '), line.size());
      findings.Skip({Trim(line.substr(blank)), line.substr(0, blank)}, "ignored");
    } else if (Consume(line, "assay: a doc-test printed:")) {  // nextest leaves doc-tests to `cargo test --doc`.
      log_.Line(Trim(line));
    } else if (line == "assay: no other test is ignored") {
      run_.knows_ignored = true;
    } else {
      return strays_.ReadFolder(line);
    }
    return true;
  }

  void Start() {
    CloseAttempt();
    if (std::exchange(running_, true)) {
      findings.Gap("nextest stopped before its summary");
    }
    findings.started = true;
  }

  void Status() {
    std::string_view status = Trim(status_.Group(1));
    const TestId id(status_.Group(4), status_.Group(3));
    if (Consume(status, "TRY ") && ConsumeNumber(status)) {
      status = Trim(status);
    }
    const double seconds = std::strtod(std::string(status_.Group(2)).c_str(), nullptr);
    if (status == "SKIP") {
      Skipped(id);
    } else if (status == "START") {  // Under --no-capture, the output comes before the result.
      CloseAttempt();
      attempt_.emplace(id, line_rules_);
    } else if (!status_.Group(2).empty() && !no_result_.Search(status)) {
      Result(id, status, seconds);
    }
  }

  void Result(const TestId& id, std::string_view status, double seconds) {
    const bool shown_already = attempt_ && attempt_->Awaits(id);
    if (!shown_already) {
      CloseAttempt();
      attempt_.emplace(id, line_rules_);
    }
    attempt_->SetResult(status, seconds);
    run_.passes += running_ && attempt_->passed() ? 1 : 0;
    run_.shows_passing_output |= shown_already;
  }

  void Skipped(const TestId& id) {
    if (!run_.knows_ignored && running_) {
      ++run_.named_skips;
      findings.Skip(id, "ignored, or left out by a filter");
    }
  }

  void Printed(std::string_view line) {
    const bool is_title = output_title_.Search(line);
    if (attempt_ && (is_title || !attempt_->has_result() || Consume(line, "    "))) {
      run_.shows_passing_output |= attempt_->passed();
      if (!is_title) {
        attempt_->Line(line);
      }
    } else {
      log_.Line(line);
    }
  }

  void CloseAttempt() {
    if (attempt_) {
      attempt_->CloseInto(findings, strays_);
      attempt_.reset();
    }
  }

  static std::int64_t CountBefore(std::string_view words, std::string_view line) {
    Regex count(fmt::format(R"((\d+) {})", words));
    std::string_view number = count.Search(line) ? count.Group(1) : "";
    return ConsumeNumber(number).value_or(0);
  }

  void Summary(std::string_view line) {
    CloseAttempt();
    const Run run = std::exchange(run_, {});
    const std::int64_t passed = CountBefore("passed", line);
    const bool any_failed = passed < CountBefore("tests? run", line) || CountBefore("flaky", line) > 0;
    if (any_failed && !findings.AnyTestFailed()) {
      findings.Failure(fmt::format("nextest reports {}", summary_.Group(1)));
    }
    if (Regex(R"(\d/\d+ tests? run)").Search(line)) {
      findings.Gap("nextest stopped early");
    }
    if (run.passes != passed || (passed > 0 && !run.shows_passing_output)) {
      findings.Gap("the log lacks passing tests or their output; nextest needs --success-output immediate");
    }
    if (const std::int64_t unnamed = CountBefore("skipped", line) - run.named_skips;
        unnamed > 0 && !run.knows_ignored) {
      findings.SkipUnnamed("tests that the log does not name", "ignored, or left out by a filter", unnamed);
    }
    running_ = false;
    ++summaries_;
  }

  // A status fills twelve columns. Its groups are the status, the seconds of a result, the binary and the test.
  Regex status_{R"(^([ A-Z\d+/-]{11}[A-Z\d]|[A-Z][ A-Z\d+/-]{12,30}) \[(?: *([\d.]+)s|[ >\d.s]*)\] )"
                R"((?:\[[^\]]*\] +)?(?:\([^)]*\) +)?(\S+) +(.+)$)"};
  Regex no_result_{"^(?:SLOW|SETUP|DELAY|RETRY|TERMINATING|TRMNTG)"};
  Regex summary_{R"(^     Summary \[[^\]]*\] (.* tests? run: .*))"};
  Regex starting_{R"(^    Starting \d+ tests? across \d+ binar)"};
  Regex output_title_{R"(^(?:  (?:output|stdout|stderr) |(?:─|-)+ STD(?:OUT|ERR):))"};
  StrayPanics strays_;
  std::optional<Attempt> attempt_;
  Run run_;
  bool running_ = false;
  std::int64_t summaries_ = 0;
};

// These go before any setting in a config file.
void Steer(Command& /*command*/, Env& env, const fs::path& reports) {
  SteerCargo(env, reports);
  env["NEXTEST_STATUS_LEVEL"] = "pass";
  env["NEXTEST_FINAL_STATUS_LEVEL"] = "none";
  env["NEXTEST_SUCCESS_OUTPUT"] = "immediate";
  env["NEXTEST_FAILURE_OUTPUT"] = "immediate";
  env.erase("NEXTEST_NO_OUTPUT_INDENT");
}

}  // namespace

Runner NextestRunner() {
  constexpr int kNoTestsRun = 4;
  return {
      .name = "nextest",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<NextestReader>(rules); },
      .steer = Steer,
      .select = SelectCargoTests,
      .confine = ConfineCargo,
      .builds_ahead = CargoBuildsAhead,
      .not_measured_exits = {kNoTestsRun},
      .test_variable = "NEXTEST_TEST_NAME",
      .has_report = false,
      .builds = true,
      .tests_check_their_programs = true};
}

}  // namespace assay
