#include "tools/assay/nightly/streak.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <ranges>

namespace assay {
namespace {

using records::Onset;

bool IsAtItsCommit(const PastRun& run) { return !run.commit.empty() && !run.uncommitted; }

bool HadSameInputs(const PastRun& a, const PastRun& b) {
  const bool same_commit = IsAtItsCommit(a) && IsAtItsCommit(b) && a.commit == b.commit;
  return same_commit || (!a.digest.empty() && a.digest == b.digest);
}

// "2026-03-01 02:17 UTC at 0123456789ab".
std::string WhenAndWhere(const PastRun& run) {
  const auto seconds = static_cast<std::time_t>(run.finished_us / 1'000'000);
  const std::string when = seconds > 0 ? fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(seconds)) : "an unknown time";
  const std::string where = run.commit.empty() ? "an unknown commit" : run.commit.substr(0, 12);
  return fmt::format("{} at {}{}", when, where, run.uncommitted ? " with uncommitted work" : "");
}

// On one printable line, whatever the word holds.
std::string Quoted(const std::string& word) {
  if (Printable(word) == word) {
    return ShellQuote(word);
  }
  std::string quoted = "$'";
  for (const char c : word) {
    quoted += IsWordCharacter(c) ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return quoted + "'";
}

std::string BisectCommand(const records::FailingSince& record) {
  std::string command = fmt::format("assay bisect {} --good {} --bad {}", Quoted(record.gate), record.good, record.bad);
  if (!record.test.empty()) {
    command += (record.test.starts_with('-') ? " --test=" : " --test ") + Quoted(record.test);
  }
  return command;
}

}  // namespace

void Streak::GoBackTo(const PastRun& run, Seen seen) {
  if (ended()) {
    return;
  }
  if (seen == Seen::kFailed) {
    failures_.push_back(&run);
    unmeasured_ = 0;
    was_absent_ = false;
  } else if (seen == Seen::kPassed || seen == Seen::kGatePassed) {
    pass_ = &run;
    only_gate_passed_ = seen == Seen::kGatePassed;
  } else {
    ++unmeasured_;
    was_absent_ |= seen == Seen::kAbsent;
  }
}

// Work often fails before it is committed. A failure of a commit itself is a surer end of the range.
const PastRun& Streak::FailureToBisectFrom() const {
  for (const PastRun* failure : std::views::reverse(failures_)) {
    if (IsAtItsCommit(*failure) && failure->commit != pass_->commit) {
      return *failure;
    }
  }
  return first_failure();
}

Onset Streak::FindOnset() const {
  if (pass_ == nullptr) {
    return was_absent_ ? Onset::kNewTest : Onset::kNeverPassed;
  }
  if (std::ranges::any_of(failures_, [&](const PastRun* failure) { return HadSameInputs(*failure, *pass_); })) {
    return Onset::kSameInputs;
  }
  // The commit itself fails, so the pass was owed to work that it lacks.
  const auto fails_as_committed = [&](const PastRun* run) {
    return IsAtItsCommit(*run) && run->commit == pass_->commit;
  };
  if (std::ranges::any_of(failures_, fails_as_committed)) {
    return Onset::kUncommitted;
  }
  const PastRun& bad = FailureToBisectFrom();
  if (pass_->commit.empty() || bad.commit.empty()) {
    return Onset::kUnknownCommit;
  }
  return pass_->commit == bad.commit ? Onset::kUncommitted : Onset::kBetweenCommits;
}

std::string Streak::Summary(Onset onset) const {
  Strings sentences = {
      fmt::format("It has failed in {} since {}.", Count(std::ssize(failures_), "run"), WhenAndWhere(first_failure()))};
  if (pass_ == nullptr) {
    sentences.emplace_back(onset == Onset::kNewTest ? "The test is new: the gate passed without it before."
                                                    : "No earlier pass is on record.");
    return Join(sentences, " ");
  }
  if (only_gate_passed_) {
    sentences.push_back(
        fmt::format("Its gate last passed on {}; the tests of that run are not on record.", WhenAndWhere(*pass_)));
  } else {
    sentences.push_back(fmt::format("It last passed on {}.", WhenAndWhere(*pass_)));
  }
  if (unmeasured_ > 0) {
    sentences.push_back(fmt::format("{} in between did not measure it.", Count(unmeasured_, "run")));
  }
  if (onset == Onset::kSameInputs) {
    sentences.emplace_back(
        "The same inputs both passed and failed: it is flaky, or the machine or a file outside git changed.");
  } else if (onset == Onset::kUncommitted) {
    sentences.emplace_back("The runs differ only in uncommitted work, so there is no commit to find.");
  } else if (onset == Onset::kBetweenCommits && (pass_->uncommitted || FailureToBisectFrom().uncommitted)) {
    sentences.emplace_back("The cause may be in the uncommitted work, and not between these commits.");
  }
  return Join(sentences, " ");
}

void Streak::Describe(records::FailingSince& record) const {
  record.onset = FindOnset();
  record.summary = Summary(record.onset);
  record.failures = std::ssize(failures_);
  record.last_failed_us = failures_.front()->finished_us;
  record.first_failed_us = first_failure().finished_us;
  record.first_failed_commit = first_failure().commit;
  record.first_failed_uncommitted = first_failure().uncommitted;
  if (pass_ != nullptr) {
    record.unmeasured = unmeasured_;
    record.last_passed_us = pass_->finished_us;
    record.last_passed_commit = pass_->commit;
    record.last_passed_uncommitted = pass_->uncommitted;
  }
  if (record.onset == Onset::kBetweenCommits) {
    record.good = pass_->commit;
    record.bad = FailureToBisectFrom().commit;
    record.bisect = BisectCommand(record);
  }
}

}  // namespace assay
