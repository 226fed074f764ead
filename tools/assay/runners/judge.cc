#include "tools/assay/runners/judge.h"

#include <algorithm>

#include "tools/assay/runners/allowances.h"

namespace assay {
namespace {

std::string Describe(const Findings::Skipped& skip) {
  const std::string name = skip.part.empty() || skip.part == skip.test ? skip.test : skip.test + " > " + skip.part;
  return skip.detail.empty() ? name : fmt::format("{} ({})", name, skip.detail);
}

// Fills in the counts and names, and returns the skips that have no allowance, one for each test.
Strings Tally(const Findings& found, const Rules& rules, Judgement& judgement) {
  const Allowances allowances(rules);
  NameSet skipped, voided, described;
  Strings unexcused;
  for (const Findings::Skipped& skip : found.skipped) {
    if (found.failed.contains(skip.test)) {
      continue;
    }
    skipped.insert(skip.test);
    if (skip.whole) {
      voided.insert(skip.test);
    }
    const bool excused = allowances.Cover(skip.test) || allowances.Cover(skip.part);
    if (!excused && described.insert(skip.test).second) {
      unexcused.push_back(Describe(skip));
    }
  }
  NameSet passed;
  for (const std::string& test : found.passed) {
    if (!found.failed.contains(test) && !voided.contains(test)) {
      passed.insert(test);
    }
  }
  judgement.passed = std::ssize(passed) + found.unnamed_passes;
  judgement.failed = std::ssize(found.failed);
  judgement.skipped = std::ssize(skipped);
  for (const std::string& test : found.passed_inside) {
    if (!found.failed.contains(test)) {
      passed.insert(test);
    }
  }
  judgement.passed_tests.assign(passed.begin(), passed.end());
  judgement.failed_tests.assign(found.failed.begin(), found.failed.end());
  judgement.skipped_tests.assign(skipped.begin(), skipped.end());
  return unexcused;
}

std::string WhyFailed(const Findings& found, const Ending& ending, bool bad_ending, const Judgement& judgement) {
  Strings reasons;
  if (bad_ending && ending.kind != Ending::Kind::kExited) {
    reasons.push_back(ending.why);
  }
  if (judgement.failed > 0) {
    reasons.push_back(fmt::format("{} failed: {}", Count(judgement.failed, "test"), Some(judgement.failed_tests)));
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
  if (!found.unfinished.empty()) {
    return fmt::format("{} started and gave no result", *found.unfinished.begin());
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
  return "";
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

Judge::Judge(Rules rules)
    : rules_(std::move(rules)),
      reader_(FindRunner(rules_.runner).reader(rules_)),
      lines_([this](std::string_view line) {
        try {
          reader_->Line(line);
        } catch (const NotMeasured& error) {
          Gap(error.what());
        }
      }) {}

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
  lines_.Finish();
}

void Judge::Report(const fs::path& path) {
  Guarded([&] { reader_->Report(path); });
}

Judgement Judge::Finish(const Ending& ending) {
  Guarded([&] { reader_->Finish(); });
  Findings& found = reader_->findings;
  const bool bad_ending = IsBadEnding(ending, rules_);
  if (bad_ending) {  // The test that was running is the one that brought the program down.
    for (const std::string& test : found.unfinished) {
      found.Fail(test);
    }
  }

  Judgement judgement;
  const Strings unexcused = Tally(found, rules_, judgement);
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
