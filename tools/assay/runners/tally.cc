#include "tools/assay/runners/tally.h"

#include <algorithm>

namespace assay {
namespace {

using Entry = std::map<TestId, Findings::Test>::const_iterator;

std::optional<TestOutcome> OutcomeOf(const Findings::Test& test) {
  if (test.failed) {
    return TestOutcome::kFailed;
  }
  if (!test.skips.empty()) {
    return TestOutcome::kSkipped;
  }
  return test.passed ? std::optional(TestOutcome::kPassed) : std::nullopt;
}

// CTest and pytest print a failed test's output again in their own log. Entries of one name lie together.
bool IsEcho(Entry entry, Entry end) {
  if (!entry->second.overheard) {
    return false;
  }
  for (auto next = std::next(entry); next != end && next->first.name == entry->first.name; ++next) {
    if (OutcomeOf(next->second) == OutcomeOf(entry->second)) {
      return true;
    }
  }
  return false;
}

bool IsShownByParts(const Findings::Test& test, TestOutcome outcome) {
  switch (outcome) {
    case TestOutcome::kFailed:
      return test.has_failed_part;
    case TestOutcome::kSkipped:
      return test.has_parts && !test.has_measured_part && test.unnamed_passes == 0 && test.skips.front().SaysNothing();
    case TestOutcome::kPassed:
      return test.has_parts && test.unnamed_passes == 0;
  }
  return false;
}

// A test may skip for several reasons at once. A name that stands for unnamed tests stands for all that it has.
std::int64_t SkippedTests(const std::string& name, const std::vector<Findings::Skipped>& skips) {
  std::int64_t unnamed = 0;
  for (const Findings::Skipped& skip : skips) {
    unnamed += skip.alias == name ? skip.count : 0;
  }
  return std::max(unnamed, std::ranges::max(skips, {}, &Findings::Skipped::count).count);
}

std::string InWords(const TestResult& test, const Findings::Skipped& skip) {
  std::string words = FullName(test);
  const bool says_more = !skip.alias.empty() && skip.alias != test.test && skip.alias != skip.reason;
  if (says_more) {
    words += " > " + skip.alias;
  }
  return skip.reason.empty() || skip.reason == test.test ? words : fmt::format("{} ({})", words, skip.reason);
}

class Counter {
 public:
  Counter(const Allowances& allowances, Judgement& judgement) : allowances_(allowances), judgement_(judgement) {}

  void Add(const TestId& id, const Findings::Test& test) {
    const std::optional<TestOutcome> outcome = OutcomeOf(test);
    judgement_.passed += test.unnamed_passes;
    if (!outcome || IsShownByParts(test, *outcome)) {
      return;
    }
    TestResult result{.test = id.name, .outcome = *outcome, .seconds = test.seconds, .parent = id.parent};
    if (outcome == TestOutcome::kFailed) {
      ++judgement_.failed;
      result.reason = test.assertion;
    } else if (outcome == TestOutcome::kSkipped) {
      AddSkips(test.skips, result);
    } else if (!test.overheard && test.unnamed_passes == 0) {
      ++judgement_.passed;
    }
    judgement_.tests.push_back(std::move(result));
  }

  Strings unexcused;

 private:
  void AddSkips(const std::vector<Findings::Skipped>& skips, TestResult& result) {
    judgement_.skipped += SkippedTests(result.test, skips);
    const auto lacking = std::ranges::find_if_not(skips, [&](const Findings::Skipped& skip) {
      return allowances_.Cover({result.test, result.parent, FullName(result), skip.alias}, skip.reason);
    });
    result.reason = (lacking == skips.end() ? skips.front() : *lacking).reason;
    if (lacking != skips.end()) {
      unexcused.push_back(InWords(result, *lacking));
    }
  }

  const Allowances& allowances_;
  Judgement& judgement_;
};

}  // namespace

Strings Tally(const Findings& found, const Allowances& allowances, Judgement& judgement) {
  Counter counter(allowances, judgement);
  judgement.passed = found.unnamed_passes;
  const std::vector<Findings::Skipped> unnamed_skips = found.UnnamedSkips();
  judgement.tests.reserve(found.tests().size() + unnamed_skips.size());
  for (auto entry = found.tests().begin(); entry != found.tests().end(); ++entry) {
    if (!IsEcho(entry, found.tests().end())) {
      counter.Add(entry->first, entry->second);
    }
  }
  const auto named = std::ssize(judgement.tests);
  for (const Findings::Skipped& skip : unnamed_skips) {
    counter.Add(skip.alias, {.skips = {skip}});
  }
  std::ranges::inplace_merge(judgement.tests, judgement.tests.begin() + named, {}, &TestResult::test);
  return counter.unexcused;
}

bool NamesNoTest(const TestResult& skip) {
  return skip.test == skip.reason || skip.test.ends_with(" that the log does not name") ||
         (skip.test.starts_with("skips that ") && skip.test.ends_with(" counts"));
}

Strings Unmet(const Strings& required, const Judgement& judgement) {
  if (required.empty()) {
    return {};
  }
  const TestPatterns patterns(required);
  Strings unmet = required;
  for (const TestResult& test : judgement.tests) {
    if (test.outcome != TestOutcome::kPassed) {
      continue;
    }
    for (const std::string& name : {test.test, test.parent, FullName(test)}) {
      std::ranges::for_each(patterns.Naming(name), [&](std::size_t place) { unmet[place].clear(); });
    }
  }
  std::erase(unmet, "");
  return unmet;
}

}  // namespace assay
