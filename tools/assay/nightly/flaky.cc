#include "tools/assay/nightly/flaky.h"

#include <algorithm>
#include <charconv>

#include "tools/assay/base/hash.h"
#include "tools/assay/run/test_counts.h"

namespace assay {
namespace {

using records::GateResult;

std::array<std::uint64_t, 2> ConditionsOf(const GateResult& result) {
  Strings conditions = {result.gate, result.digest, result.card, result.compute, result.strict ? "strict" : ""};
  conditions.insert(conditions.end(), result.files.begin(), result.files.end());
  const std::string hex = Sha256(Join(conditions, {"\0", 1}));
  std::array<std::uint64_t, 2> hash{};
  std::from_chars(&hex[0], &hex[16], hash[0], 16);
  std::from_chars(&hex[16], &hex[32], hash[1], 16);
  return hash;
}

}  // namespace

void FlakyFinder::Add(const GateResult& result, const std::optional<TestsPlace>& tests) {
  const bool shows_nothing = result.verdict == Verdict::kNotMeasured && !tests;
  // A reused pass ran earlier, and perhaps on other content than its digest stands for.
  if (result.reused || result.digest.empty() || shows_nothing) {
    return;
  }
  sightings_.push_back({.conditions = ConditionsOf(result),
                        .finished_us = result.finished_us,
                        .description_at = result.verdict == Verdict::kFail ? Describe(result) : 0,
                        .verdict = result.verdict,
                        .tests = tests ? AddPlace(*tests) : kNoTests});
}

std::int32_t FlakyFinder::AddPlace(const TestsPlace& tests) {
  if (files_.empty() || files_.back() != tests.file.native()) {
    files_.push_back(tests.file);
  }
  places_.push_back({files_.size() - 1, tests.begin, tests.end, tests.outcomes});
  return static_cast<std::int32_t>(places_.size() - 1);
}

void FlakyFinder::ReadTests(const Sighting& sighting, const TestVisitor& visit) const {
  const Place& place = places_[sighting.tests];
  ReadTestsAt({files_[place.file], place.begin, place.end}, visit);
}

std::int64_t FlakyFinder::Describe(const GateResult& failure) {
  const GateResult brief{.gate = failure.gate,
                         .reason = failure.reason,
                         .finished_us = failure.finished_us,
                         .digest = failure.digest,
                         .card = failure.card,
                         .compute = failure.compute};
  return descriptions_.Add(records::Write(brief));
}

GateResult FlakyFinder::DescriptionOf(const Sighting& failure) const {
  return records::Read<GateResult>(descriptions_.At(failure.description_at));
}

std::vector<FlakyFinder::Group> FlakyFinder::GroupsWithFailures() {
  // One result may be in a shard's file and in its merge. A copy that has its tests stays.
  const auto identity = [](const Sighting& one) { return std::tuple(one.conditions, one.finished_us, one.verdict); };
  std::ranges::sort(sightings_, {}, [&](const Sighting& one) { return std::pair(identity(one), one.tests); });
  sightings_.erase(std::ranges::unique(sightings_, {}, identity).begin(), sightings_.end());

  std::vector<Group> groups;
  for (std::size_t next = 0; next < sightings_.size();) {
    Group group{.begin = next};
    for (; next < sightings_.size() && sightings_[next].conditions == sightings_[group.begin].conditions; ++next) {
      if (sightings_[next].failed()) {
        ++group.failed;
        group.last_failure = next;
      } else if (sightings_[next].verdict == Verdict::kPass) {
        ++group.passed;
      }
    }
    group.end = next;
    if (group.failed > 0 && group.end - group.begin > 1) {
      groups.push_back(group);
    }
  }
  return groups;
}

// The latest first.
std::vector<FlakyFinder::AlikeRuns> FlakyFinder::RunsWithTests(const Group& group) const {
  std::vector<AlikeRuns> all;
  std::map<std::pair<std::uint64_t, Verdict>, std::size_t> indices;
  for (std::size_t i = group.end; i > group.begin; --i) {
    const Sighting& run = sightings_[i - 1];
    if (run.tests == kNoTests) {
      continue;
    }
    const std::uint64_t outcomes = places_[run.tests].outcomes;
    const auto [index, is_new] = indices.try_emplace({outcomes, run.verdict}, all.size());
    if (is_new || outcomes == 0) {
      all.push_back({&run, 1});
    } else {
      ++all[index->second].count;
    }
  }
  return all;
}

void FlakyFinder::FindTests(const Group& group, const FlakyTestVisitor& visit) const {
  const std::vector<AlikeRuns> all = RunsWithTests(group);
  if (all.size() < 2 || std::ranges::none_of(all, &Sighting::failed, &AlikeRuns::latest)) {
    return;
  }
  TestCounts counts;
  for (const AlikeRuns& runs : all) {
    ReadTests(*runs.latest, [&](const records::TestResult& test) { counts.Add(test, runs.count); });
  }
  for (const AlikeRuns& runs : all) {
    if (!counts.AnyFlaky() || !runs.latest->failed()) {
      continue;
    }
    const GateResult failure = DescriptionOf(*runs.latest);
    ReadTests(*runs.latest, [&](const records::TestResult& test) {
      if (const std::optional<records::FlakyTest> flaky = counts.TakeIfFlaky(test, failure)) {
        visit(*flaky);
      }
    });
  }
}

void FlakyFinder::ForEach(const GateVisitor& visit_gate, const FlakyTestVisitor& visit_test) {
  std::vector<Group> groups = GroupsWithFailures();
  std::ranges::stable_sort(groups, std::greater(),
                           [&](const Group& group) { return sightings_[group.last_failure].finished_us; });
  for (const Group& group : groups) {
    if (group.passed > 0) {
      visit_gate(FlakyGateOf(DescriptionOf(sightings_[group.last_failure]), group.passed, group.failed));
    }
    FindTests(group, visit_test);
  }
}

}  // namespace assay
