#include "tools/assay/nightly/timeline.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace assay {
namespace {

// The text goes into a command.
bool IsCommitId(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// One result may be in a shard's file, in its merge, and in each later run that reused it.
auto MeritAsACopy(const PastRun& run) { return std::pair(!run.reused, !run.tests_file.empty()); }

}  // namespace

PastRun PastRun::Of(const std::string& run, const records::GateResult& result, const std::optional<TestsPlace>& tests) {
  PastRun past{.finished_us = result.finished_us,
               .verdict = result.verdict,
               .run = run,
               .reason = Cut(result.reason, 300),
               .reused = result.reused,
               .failed = result.failed,
               .failed_tests = result.failed_tests,
               .skipped_tests = result.skipped_tests};
  if (!result.reused) {  // A reused pass has the time of one run and the content of another.
    past.digest = result.digest;
    past.commit = IsCommitId(result.commit) ? result.commit : "";
    past.uncommitted = result.uncommitted && !past.commit.empty();
  }
  if (tests) {
    past.tests_file = tests->file;
    past.tests_begin = tests->begin;
    past.tests_end = tests->end;
    past.tests_outcomes = static_cast<std::int64_t>(tests->outcomes);
  }
  return past;
}

records::FieldList PastRun::Fields() {
  return {{"finished_us", &finished_us, ""},
          {"verdict", &verdict, ""},
          {"run", &run, ""},
          {"reason", &reason, ""},
          {"digest", &digest, ""},
          {"commit", &commit, ""},
          {"uncommitted", &uncommitted, ""},
          {"reused", &reused, ""},
          {"failed", &failed, ""},
          {"failed_tests", &failed_tests, ""},
          {"skipped_tests", &skipped_tests, ""},
          {"tests_file", &tests_file, ""},
          {"tests_begin", &tests_begin, ""},
          {"tests_end", &tests_end, ""},
          {"tests_outcomes", &tests_outcomes, ""}};
}

bool Timeline::IsTooOld(std::int64_t finished_us) const {
  return passes_.size() == kPasses && finished_us < passes_.begin()->first;
}

void Timeline::Add(PastRun run, LineSpool& spool) {
  latest_us_ = std::max(latest_us_, run.finished_us);
  if (IsTooOld(run.finished_us)) {
    return;
  }
  if (run.verdict == Verdict::kPass) {
    return AddPass(std::move(run));
  }
  others_.push_back({run.finished_us, spool.Add(records::Write(run))});
}

void Timeline::AddPass(PastRun pass) {
  const auto copy = passes_.find(pass.finished_us);
  if (copy != passes_.end() && MeritAsACopy(copy->second) >= MeritAsACopy(pass)) {
    return;
  }
  const std::int64_t finished_us = pass.finished_us;
  passes_[finished_us] = std::move(pass);
  if (passes_.size() > kPasses) {
    passes_.erase(passes_.begin());
  }
  std::erase_if(others_, [&](const Spooled& other) { return IsTooOld(other.finished_us); });
}

std::vector<PastRun> Timeline::Merge(const std::vector<const Timeline*>& timelines, const LineSpool& spool) {
  const auto is_too_old = [&](std::int64_t finished_us) {
    return std::ranges::any_of(timelines, [&](const Timeline* one) { return one->IsTooOld(finished_us); });
  };
  std::vector<PastRun> runs;
  for (const Timeline* timeline : timelines) {
    for (const auto& [finished_us, pass] : timeline->passes_) {
      runs.push_back(pass);
    }
    for (const Spooled& other : timeline->others_) {
      if (!is_too_old(other.finished_us)) {
        runs.push_back(records::Read<PastRun>(spool.At(other.place)));
      }
    }
  }
  const auto identity = [](const PastRun& run) {
    return std::tuple(run.finished_us, run.verdict == Verdict::kFail, run.verdict == Verdict::kNotMeasured);
  };
  std::ranges::sort(runs, std::greater(),
                    [&](const PastRun& run) { return std::pair(identity(run), MeritAsACopy(run)); });
  runs.erase(std::ranges::unique(runs, {}, identity).begin(), runs.end());
  return runs;
}

}  // namespace assay
