#include "tools/assay/runners/judge.h"

#include <algorithm>

#include "tools/assay/runners/tally.h"

namespace assay {
namespace {

std::vector<TestId> UnfinishedTests(const Findings& found) {
  std::vector<TestId> unfinished;
  for (const auto& [id, test] : found.tests()) {
    if (test.unfinished) {
      unfinished.push_back(id);
    }
  }
  return unfinished;
}

// The test that was running is the one that brought the program down, unless it was part of a test that passed.
void FailUnfinishedTests(Findings& found, const Ending& ending) {
  for (const TestId& test : UnfinishedTests(found)) {
    const auto parent = found.tests().find(test.parent);
    const bool parent_passed = parent != found.tests().end() && parent->second.passed && !parent->second.failed;
    if (!parent_passed) {
      found.Fail(test, "it was running when the command ended: " + ending.Text());
    }
  }
}

std::string WhyFailed(const Findings& found, const Ending& ending, bool bad_ending, const Judgement& judgement) {
  Strings reasons;
  if (bad_ending && ending.kind != Ending::Kind::kExited) {
    reasons.push_back(ending.why);
  }
  if (judgement.failed > 0) {
    const Strings names = judgement.NamesOf(TestOutcome::kFailed);
    reasons.push_back(fmt::format("{} failed: {}", Count(judgement.failed, "test"), Some(names)));
  }
  if (!found.failures.empty()) {
    reasons.push_back(found.failures.front());
  }
  if (bad_ending && reasons.empty()) {
    reasons.push_back(ending.Text());
  }
  return Join(reasons, "; ");
}

std::string WhyNotMeasured(const Findings& found, const Ending& ending, const Strings& unexcused,
                           const Judgement& judgement, const Rules& rules) {
  if (ending.kind == Ending::Kind::kInterrupted) {
    return ending.why;
  }
  if (const std::vector<TestId> unfinished = UnfinishedTests(found); !unfinished.empty()) {
    return fmt::format("{} started and gave no result", unfinished.front().name);
  }
  if (!found.gaps.empty() && (unexcused.empty() || Contains(found.gaps.front(), "skip"))) {
    return found.gaps.front();
  }
  if (!unexcused.empty()) {
    return "skipped: " + Some(unexcused);
  }
  if (judgement.passed == 0) {
    return judgement.skipped > 0 ? "every test was skipped" : "zero tests ran";
  }
  if (!ending.clean()) {
    return ending.Text() + " says that it measured nothing";
  }
  if (judgement.passed < rules.min_tests) {
    return fmt::format("{} passed, and min_tests is {}", Count(judgement.passed, "test"), rules.min_tests);
  }
  const Strings unmet = Unmet(rules.require_tests, judgement);
  return unmet.empty() ? "" : fmt::format("require_tests names {}, and no such test passed", Some(unmet));
}

// Whether the way in which the command ended fails the run by itself.
bool IsBadEnding(const Ending& ending, const Rules& rules) {
  if (ending.clean() || ending.kind == Ending::Kind::kInterrupted) {
    return false;
  }
  const std::vector<int> excused = rules.not_measured_exits.value_or(FindRunner(rules.runner).not_measured_exits);
  return ending.kind != Ending::Kind::kExited || std::ranges::count(excused, ending.code) == 0;
}

// For a run that failed though no test did.
bool NeverRan(const Findings& found, const Ending& ending, const Judgement& judgement, const Rules& rules) {
  constexpr int kNotExecutable = 126, kNotFound = 127, kFirstSignal = 128;  // A shell's exit codes.
  if (found.load_error) {
    return true;
  }
  if (ending.kind != Ending::Kind::kExited || ending.code >= kFirstSignal) {
    return false;
  }
  const bool announces_tests = !FindRunner(rules.runner).reads_pass_line;
  const bool silent = !found.started && judgement.passed + judgement.skipped == 0 && found.failures.empty();
  return (announces_tests && silent) || ending.code == kNotExecutable || ending.code == kNotFound;
}

}  // namespace

Judge::Judge(Rules rules, std::string compute)
    : rules_(std::move(rules)),
      compute_(std::move(compute)),
      reader_(FindRunner(rules_.runner).reader(rules_)),
      lines_([this](std::string_view line) { Line(line); }) {}

void Judge::Line(std::string_view line) {
  if (has_stopped_) {
    return;
  }
  try {
    reader_->Line(line);
  } catch (const NotMeasured& error) {
    Gap(error.what());
  }
  has_stopped_ = stops_at_failure_ && reader_->HasFailed();
}

void Judge::Executed(const Strings& argv, const Env& env, AskProgram ask) {
  const bool is_script = !argv.empty() && argv == Command{.script = argv.back()}.Argv();
  reader_->findings.command = is_script ? ExpandVariables(argv.back(), env) : Command{.argv = argv}.Text();
  const Command command = is_script ? Command{.script = argv.back()} : Command{.argv = argv};
  reader_->line_rules().programs.SetRun(command, env, std::move(ask));
}

void Judge::Guarded(const std::function<void()>& step) {
  lines_.Finish();
  try {
    step();
  } catch (const NotMeasured& error) {
    Gap(error.what());
  }
}

void Judge::Log(std::string_view bytes) { lines_.Add(bytes); }

void Judge::LogFile(const fs::path& path) {
  ReadPieces(path, [this](std::string_view piece) { Log(piece); });
  EndLog();
}

void Judge::Report(const fs::path& path) {
  Guarded([&] { reader_->Report(path); });
}

void Judge::FilesWritten(const std::vector<WrittenFile>& files) {
  Guarded([&] { ReadToolLogs(files, reader_->line_rules(), reader_->findings); });
}

void Judge::CheckStartedPrograms() {
  TestPrograms& programs = reader_->line_rules().programs;
  Findings& found = reader_->findings;
  programs.CheckStarts(started_, found);
  const bool has_a_better_reason = !found.gaps.empty();
  if (!has_a_better_reason && !FindRunner(rules_.runner).tests_check_their_programs) {
    programs.CheckHiddenOutput(std::move(started_), reader_->reports(), found);
  }
}

Judgement Judge::Finish(const Ending& ending) {
  Guarded([&] { reader_->Finish(); });
  Findings& found = reader_->findings;
  const bool bad_ending = IsBadEnding(ending, rules_);
  if (bad_ending) {
    FailUnfinishedTests(found, ending);
  } else {
    CheckStartedPrograms();
  }

  Judgement judgement;
  const Strings unexcused = Tally(found, Allowances(rules_, compute_), judgement);
  if (bad_ending || judgement.failed > 0 || !found.failures.empty()) {
    judgement.verdict = Verdict::kFail;
    judgement.reason = WhyFailed(found, ending, bad_ending, judgement);
    judgement.never_ran = judgement.failed == 0 && NeverRan(found, ending, judgement, rules_);
    judgement.compile_error = judgement.failed == 0 && found.compile_error;
  } else {
    judgement.reason = WhyNotMeasured(found, ending, unexcused, judgement, rules_);
    judgement.verdict = judgement.reason.empty() ? Verdict::kPass : Verdict::kNotMeasured;
  }
  judgement.reason = Printable(Cut(judgement.reason, 600));
  return judgement;
}

}  // namespace assay
