#include "tools/assay/runners/xml_log.h"

#include <algorithm>

#include "tools/assay/runners/calls.h"
#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

const Strings kRoots = {"Catch", "Catch2TestRun", "doctest"};
const Strings kTotals = {"OverallResultsCases", "OverallResultsTestCases"};

Strings Elements() {
  Strings names = {"TestSuite", "TestCase", "Section",       "SubCase",        "Expression",
                   "Original",  "Expanded", "Exception",     "Failure",        "FatalErrorCondition",
                   "Skip",      "Info",     "Warning",       "Message",        "Text",
                   "StdOut",    "StdErr",   "OverallResult", "OverallResults", "OverallResultsAsserts"};
  names.insert(names.end(), kRoots.begin(), kRoots.end());
  names.insert(names.end(), kTotals.begin(), kTotals.end());
  return names;
}

// The filters of each call of this program. If no call names it, as in a loop, it may be any of them.
std::vector<DoctestFilter> FiltersOf(const std::string& program, std::string_view command) {
  const auto is_program = [&](const std::string& word) { return fs::path(word).filename() == program; };
  const auto chooses_reporter = [](const std::string& word) {
    return DoctestOption(word, "reporters", "r").has_value();
  };
  std::vector<DoctestFilter> own, others;
  for (const ShellCall& call : SplitCalls(command)) {
    if (std::ranges::any_of(call.words, chooses_reporter)) {
      (std::ranges::any_of(call.words, is_program) ? own : others).emplace_back(call.words);
    }
  }
  return own.empty() ? others : own;
}

}  // namespace

XmlLogReader::XmlLogReader(const Rules& rules, std::string_view framework)
    : RunReader(rules), framework_(framework), tags_(Elements()) {
  line_rules_.programs.is_frameworks_runner = true;
}

void XmlLogReader::Line(std::string_view line) {
  tags_.Split(
      line, [this](const XmlTag& tag) { Tag(tag); },
      [this](std::string_view text) { test_ ? test_->Text(text) : log_.Line(text); });
}

void XmlLogReader::Report(const fs::path& path) {
  if (Contains(ReadStart(path, 1000), "<testsuite")) {
    return RunReader::Report(path);
  }
  AbandonRun();
  LineSplitter lines([this](std::string_view line) { Line(line); });
  ReadPieces(path, [&](std::string_view piece) { lines.Add(piece); });
  lines.Finish();
}

bool XmlLogReader::HasFailed() const {
  return RunReader::HasFailed() ||
         std::ranges::any_of(programs_, [](const auto& item) { return item.second.findings.AnyFailure(); });
}

void XmlLogReader::Finish() {
  AbandonRun();
  for (auto& [name, program] : programs_) {
    SkipTestsNotRun(name, program);
    programs_.size() == 1 ? findings.Merge(program.findings) : findings.AbsorbInto(name, program.findings);
  }
  TakeConsole();
}

// A report and the console may tell of the same tests.
void XmlLogReader::TakeConsole() {
  log_.End();
  log_.gtest.AddUnnamed();
  if (report_.cases > 0) {
    log_.findings.unnamed_passes = 0;
  }
  findings.Merge(log_.findings);
  if (report_.cases > 0) {
    findings.DropEchoedSkips();
  }
  const std::int64_t summaries = log_.catch2.run.summaries() + log_.doctest.run.summaries();
  if (programs_.empty() && summaries == 0 && reports_ == 0) {
    findings.Gap(fmt::format("the log has no {} summary", framework_));
  }
}

void XmlLogReader::Tag(const XmlTag& tag) {
  if (tag.opens && Has(kRoots, tag.name)) {
    return StartRun(tag);
  }
  if (running_ == nullptr) {
    return;
  }
  if (tag.name == "TestCase") {
    EndTest();
    if (tag.opens) {
      StartTest(tag);
    }
  } else if (Has(kTotals, tag.name)) {
    Totals(tag);
  } else if (test_) {
    test_->Tag(tag);
  } else if (tag.name == "TestSuite") {
    suite_ = tag.Text("name");
  }
}

void XmlLogReader::StartRun(const XmlTag& root) {
  AbandonRun();
  running_ = &programs_[fs::path(root.Text("name") + root.Text("binary")).filename()];
  results_ = not_run_ = 0;
  findings.started = true;
}

void XmlLogReader::StartTest(const XmlTag& tag) {
  const DoctestCase test{tag.Text("filename"), suite_, tag.Text("name")};
  const std::string id = fmt::format("{}:{} {}", test.file, tag.Text("line"), test.name);
  if (tag.closes) {
    ++not_run_;
    running_->not_run.emplace(id, test);
  } else {
    running_->ran.insert(id);
    test_ = std::make_unique<XmlCase>(tag, line_rules_);
  }
}

void XmlLogReader::EndTest() {
  if (test_ && test_->CloseInto(running_->findings)) {
    ++results_;
  }
  test_.reset();
}

void XmlLogReader::Totals(const XmlTag& tag) {
  EndTest();
  line_rules_.programs.CountSummary();
  Findings& found = std::exchange(running_, nullptr)->findings;
  const std::int64_t failed = tag.Number("failures");
  if (failed > 0 && !found.AnyTestFailed()) {
    found.Failure(fmt::format("{} reports {}", framework_, Count(failed, "failed test")));
  }
  const std::int64_t total =
      failed + tag.Number("successes") + tag.Number("expectedFailures") + tag.Number("skips") + tag.Number("skipped");
  if (results_ == 0) {
    found.Gap(fmt::format("{} ran zero tests", framework_));
  } else if (results_ + not_run_ < total) {
    found.Gap(fmt::format("{} counts {} and gave {}", framework_, Count(total, "test"), Count(results_, "result")));
  }
}

void XmlLogReader::AbandonRun() {
  if (running_ != nullptr) {
    EndTest();
    std::exchange(running_, nullptr)->findings.Gap(fmt::format("{} stopped before its summary", framework_));
  }
}

void XmlLogReader::SkipTestsNotRun(const std::string& name, Program& program) const {
  const std::vector<DoctestFilter> filters = FiltersOf(name, findings.command);
  for (const auto& entry : program.not_run) {
    const DoctestCase& test = entry.second;
    const auto selects = [&](const DoctestFilter& filter) { return filter.Selects(test); };
    const bool was_asked_for = filters.empty() || std::ranges::any_of(filters, selects);
    if (was_asked_for && !program.ran.contains(entry.first)) {
      program.findings.Skip(Trim(test.name), "skipped");
    }
  }
}

}  // namespace assay
