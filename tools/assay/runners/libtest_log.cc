#include "tools/assay/runners/libtest_log.h"

#include <algorithm>

namespace assay {
namespace {

constexpr std::string_view kSuccesses = "successes:", kFailures = "failures:";

std::int64_t Number(const Regex& regex, std::size_t group) {
  std::string_view text = regex.Group(group);
  return ConsumeNumber(text).value_or(0);
}

}  // namespace

void LibtestLog::Start(std::string parent, std::int64_t announced, bool in_turn) {
  parent_ = std::move(parent);
  announced_ = announced;
  in_turn_ = in_turn;
}

bool LibtestLog::Line(std::string_view line) {
  if (Consume(line, "assay: a doc-test printed:")) {
    loose_panics_.Line(Trim(line));
    log_.Line(Trim(line));
  } else if (IsOfAnInnerRun(line)) {
    Printed(line, line);
  } else if (summary_.Search(line)) {
    Summarize({summary_.Group(1) == "ok", Number(summary_, 2), Number(summary_, 3), Number(summary_, 4),
               Number(summary_, 5)});
    return true;
  } else if (!ListLine(line)) {
    ResultLine(line);
  }
  return false;
}

// A test may print the output of a harness that it started.
bool LibtestLog::IsOfAnInnerRun(std::string_view line) {
  const bool next_section = section_start_.Search(line) && tests_.contains(std::string(section_start_.Group(1)));
  if (!section_ || next_section) {
    inner_runs_ = 0;
    return false;
  }
  inner_runs_ += inner_start_.Search(line) ? 1 : 0;
  if (inner_runs_ == 0) {
    return false;
  }
  inner_runs_ -= summary_.Search(line) ? 1 : 0;
  return true;
}

// A test may print such a title too, so a list counts only if the next title or the summary follows it.
bool LibtestLog::ListLine(std::string_view line) {
  if (!list_title_.empty() && line.starts_with("    ")) {
    list_.emplace_back(Trim(line));
    return true;
  }
  if (line == kFailures && list_title_ == kSuccesses) {
    successes_ = std::exchange(list_, {});
  }
  DropList();
  if (line == kSuccesses || line == kFailures) {
    list_title_ = line;
    section_panics_.Interrupt();
    return true;
  }
  if (section_start_.Search(line)) {
    CloseSection();
    section_test_ = section_start_.Group(1);
    section_.emplace(rules_);
    return true;
  }
  return false;
}

void LibtestLog::DropList() {
  list_title_.clear();
  for (const std::string& line : std::exchange(list_, {})) {
    Printed(line, line);
  }
}

void LibtestLog::ResultLine(std::string_view line) {
  std::string_view bare = line;
  if (section_) {
    return Printed(line, line);
  }
  if (name_.Search(line)) {
    if (const std::string_view before = line.substr(0, name_.End() - name_.Group(0).size()); !before.empty()) {
      Printed(before, before);
    }
    loose_panics_.Interrupt();
    awaited_ = name_.Group(1);
    tests_[awaited_].should_panic = !name_.Group(2).empty();
    bare = line.substr(name_.End());
  } else if (awaited_.empty() && terse_.Search(line)) {
    bare = line.substr(terse_.End());
  }
  Printed(line, awaited_.empty() ? bare : AfterResult(bare));
}

// Takes the awaited result from the start of the text, if it is there.
std::string_view LibtestLog::AfterResult(std::string_view text) {
  Test& test = tests_[awaited_];
  if (text == "ignored" || text.starts_with("ignored, ")) {
    test.result = Result::kIgnored;
    test.why_ignored = std::exchange(text, "");
  } else if (text == "FAILED") {
    test.result = Result::kFailed;
    failed_in_order_.push_back(awaited_);
    text = "";
  } else if (Consume(text, "ok")) {
    test.result = Result::kPassed;
  } else {
    if (const std::size_t at = text.find("ignored, "); at != std::string_view::npos) {
      test.why_ignored = text.substr(at);
    }
    return text.substr(text.starts_with("ignored") ? std::size("ignored") - 1 : 0);
  }
  awaited_.clear();
  return text;
}

void LibtestLog::Printed(std::string_view line, std::string_view bare) {
  if (section_) {
    section_panics_.Line(line);
    section_->Line(line);
    return;
  }
  if (!bare.empty()) {
    loose_panics_.Line(bare);
    doc_test_errors_.Line(bare);
  }
  if (!in_turn_ || awaited_.empty()) {
    return log_.Line(line, bare);
  }
  if (bare.empty()) {
    return;
  }
  if (live_test_ != awaited_) {
    CloseLive();
    live_test_ = awaited_;
    live_.emplace(rules_);
  }
  live_->Line(line, bare);
}

void LibtestLog::CloseLive() {
  if (live_) {
    live_->CloseInto(findings_, {std::exchange(live_test_, ""), parent_});
    live_.reset();
  }
}

void LibtestLog::CloseSection() {
  if (!section_) {
    return;
  }
  const TestId id(section_test_, parent_);
  Test& test = tests_[section_test_];
  test.panics = section_panics_.Take();
  if (test.result == Result::kFailed) {
    findings_.Fail(id, Describe(test.panics));
  }
  section_->CloseInto(findings_, id);
  section_.reset();
}

std::int64_t LibtestLog::CountOf(Result result) const {
  return std::ranges::count(tests_, result, [](const auto& entry) { return entry.second.result; });
}

void LibtestLog::SettleTornResults(const LibtestSummary& summary) {
  const auto change = [&](Result from, Result to) {
    for (auto& [name, test] : tests_) {
      test.result = test.result == from ? to : test.result;
    }
  };
  if (successes_ && std::ssize(*successes_) == summary.passed) {
    change(Result::kPassed, Result::kUnknown);
    for (const std::string& name : *successes_) {
      tests_[name].result = Result::kPassed;
    }
  }
  const std::int64_t torn = CountOf(Result::kUnknown);
  const std::int64_t passes_left = summary.passed - CountOf(Result::kPassed);
  const std::int64_t ignored_left = summary.ignored - CountOf(Result::kIgnored);
  if (passes_left == 0 && ignored_left == torn) {
    change(Result::kUnknown, Result::kIgnored);
  } else if (ignored_left == 0 && passes_left == torn) {
    change(Result::kUnknown, Result::kPassed);
  }
}

// rustdoc may print why a test failed before its result, with no section. Each test is a program with a main thread.
void LibtestLog::ExplainDocTests(const std::vector<Panic>& panics) {
  const NameSet ordered(failed_in_order_.begin(), failed_in_order_.end());
  for (const auto& [name, test] : tests_) {
    if (test.result == Result::kFailed && !ordered.contains(name)) {
      failed_in_order_.push_back(name);  // Its line was torn.
    }
  }
  const std::map<std::string, std::string> errors = doc_test_errors_.ShareOut(failed_in_order_);
  auto next = std::ranges::find(panics, "main", &Panic::thread);
  for (const std::string& name : std::exchange(failed_in_order_, {})) {
    std::vector<Panic>& own = tests_[name].panics;
    if (errors.contains(name)) {
      own.push_back({"", errors.at(name)});
    } else if (own.empty() && next != panics.end()) {
      own.push_back(*next);
      next = std::ranges::find(std::next(next), panics.end(), "main", &Panic::thread);
    }
  }
}

// Output that is not captured names a thread, and not its test. Only a failed assertion is surely unexpected there.
void LibtestLog::ShareOutPanics() {
  const bool any_expects = std::ranges::any_of(tests_, [](const auto& entry) { return entry.second.should_panic; });
  std::vector<Panic> panics = loose_panics_.Take();
  ExplainDocTests(panics);
  for (Panic& panic : panics) {
    const bool is_assertion = Contains(panic.text, "\nassertion ") || Contains(panic.text, " 'assertion ");
    if (const auto test = tests_.find(panic.thread); test != tests_.end()) {
      test->second.panics.push_back(std::move(panic));
    } else if (is_assertion && panic.thread != "main" && !any_expects) {
      findings_.SkipUnnamed(AsSkipReason(panic), AsSkipReason(panic));
    }
  }
}

void LibtestLog::AddTests() {
  ShareOutPanics();
  for (const auto& [name, test] : tests_) {
    const TestId id(name, parent_);
    if (test.result == Result::kFailed) {
      findings_.Fail(id, Describe(test.panics));
    } else if (test.result == Result::kIgnored) {
      findings_.Skip(id, test.why_ignored);
    } else if (test.result == Result::kPassed) {
      findings_.Pass(id);
    }
    if (test.result == Result::kPassed && !test.should_panic) {
      strays_.Add(id, test.panics);
    }
  }
  CloseLive();
  tests_.clear();
  announced_.reset();
  successes_.reset();
  awaited_.clear();
  inner_runs_ = 0;
}

void LibtestLog::Summarize(const LibtestSummary& summary) {
  if (list_title_ == kSuccesses) {
    successes_ = std::exchange(list_, {});
  }
  for (const std::string& name : std::exchange(list_, {})) {
    tests_[name].result = Result::kFailed;
  }
  DropList();
  CloseSection();
  SettleTornResults(summary);

  findings_.unnamed_passes += std::max<std::int64_t>(0, summary.passed - CountOf(Result::kPassed));
  if ((summary.failed > 0 || !summary.ok) && CountOf(Result::kFailed) == 0) {
    findings_.Failure(fmt::format("cargo reports {}", Count(summary.failed, "failed test")));
  }
  if (const std::int64_t unnamed = summary.ignored - CountOf(Result::kIgnored); unnamed > 0) {
    findings_.SkipUnnamed("ignored tests that the log does not name", "ignored", unnamed);
  }
  const std::int64_t results = summary.passed + summary.failed + summary.ignored + summary.measured;
  if (announced_ != results) {
    findings_.Gap(
        fmt::format("cargo announced {} and gave {}", Count(announced_.value_or(0), "test"), Count(results, "result")));
  }
  AddTests();
}

void LibtestLog::Abandon() {
  DropList();
  CloseSection();
  if (!awaited_.empty()) {
    findings_.Unfinished({awaited_, parent_});
  }
  AddTests();
}

}  // namespace assay
