#include "tools/assay/nightly/test_streaks.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "tools/assay/nightly/record_file.h"

namespace assay {
namespace {

using records::TestOutcome;
using records::TestResult;
using Seen = Streak::Seen;

// Returns whether the run has any test on record.
bool ReadTests(const PastRun& run, const TestVisitor& visit) {
  bool any = false;
  if (!run.tests_file.empty()) {
    ReadTestsAt({run.tests_file, run.tests_begin, run.tests_end}, [&](const TestResult& test) {
      any = true;
      visit(test);
    });
  }
  return any;
}

std::vector<TestStreak> FailedTests(const PastRun& run) {
  std::vector<TestStreak> failed;
  std::unordered_set<std::uint64_t> names;
  const bool on_record = ReadTests(run, [&](const TestResult& test) {
    const bool is_wanted = test.outcome == TestOutcome::kFailed && failed.size() < kMostFollowedTests;
    if (is_wanted && names.insert(HashOfName(test)).second) {
      failed.push_back({test});
      failed.back().test.reason = Cut(test.reason, 1000);
    }
  });
  if (!on_record) {
    for (const std::string& name : run.failed_tests) {
      failed.push_back({{.test = name}});
    }
  }
  return failed;
}

// For a run whose tests are not on record. Its result names some of those that did not pass.
Seen SeenByName(const PastRun& run, const std::string& name) {
  if (Has(run.failed_tests, name)) {
    return Seen::kFailed;
  }
  return run.verdict == Verdict::kPass && !Has(run.skipped_tests, name) ? Seen::kGatePassed : Seen::kUnmeasured;
}

// Of several tests with one name, a failure outranks a pass, and a pass a skip.
Seen Combine(Seen so_far, TestOutcome outcome) {
  if (so_far == Seen::kFailed || outcome == TestOutcome::kFailed) {
    return Seen::kFailed;
  }
  return so_far == Seen::kPassed || outcome == TestOutcome::kPassed ? Seen::kPassed : Seen::kUnmeasured;
}

// A test that a failed run lacks may not have been reached.
std::vector<Seen> SeenIn(const PastRun& run, const std::vector<TestStreak>& followed) {
  std::unordered_map<std::uint64_t, std::size_t> indices;
  for (std::size_t i = 0; i < followed.size(); ++i) {
    indices.emplace(HashOfName(followed[i].test), i);
  }
  std::vector<Seen> seen(followed.size(), run.verdict == Verdict::kPass ? Seen::kAbsent : Seen::kUnmeasured);
  const bool on_record = ReadTests(run, [&](const TestResult& test) {
    if (const auto found = indices.find(HashOfName(test)); found != indices.end()) {
      seen[found->second] = Combine(seen[found->second], test.outcome);
    }
  });
  for (std::size_t i = 0; !on_record && i < followed.size(); ++i) {
    seen[i] = SeenByName(run, followed[i].test.test);
  }
  return seen;
}

bool EndedAlike(const PastRun& a, const PastRun& b) {
  return a.tests_outcomes != 0 && a.tests_outcomes == b.tests_outcomes && a.verdict == b.verdict;
}

}  // namespace

std::vector<TestStreak> FollowFailedTests(std::span<const PastRun> runs) {
  std::vector<TestStreak> followed = FailedTests(runs.front());
  const auto all_ended = [&] { return std::ranges::all_of(followed, &Streak::ended, &TestStreak::streak); };
  std::vector<Seen> seen(followed.size(), Seen::kFailed);
  for (std::size_t at = 0; at < runs.size() && !all_ended(); ++at) {
    if (at > 0 && !EndedAlike(runs[at], runs[at - 1])) {
      seen = SeenIn(runs[at], followed);
    }
    for (std::size_t i = 0; i < followed.size(); ++i) {
      followed[i].streak.GoBackTo(runs[at], seen[i]);
    }
  }
  return followed;
}

}  // namespace assay
