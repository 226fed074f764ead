// The search on seeded histories, with no git and no process. ASSAY_HISTORIES=COUNT tries that many and prints figures.
#include "tools/assay/bisect/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <set>

namespace assay::bisect {
namespace {

using Kind = Answer::Kind;
using Result = Reading::Kind;

Graph Line(std::size_t commits) {
  std::vector<Indices> parents(1);
  for (Index commit = 1; commit <= commits; ++commit) {
    parents.push_back({commit - 1});
  }
  return {parents, 0};
}

// 64 commits after the good one, on up to four branches that are all merged by the end.
Graph Branching(std::mt19937& random) {
  constexpr std::size_t kCommits = 64;
  std::vector<Indices> parents(1);
  Indices tips = {0};
  for (Index commit = 1; commit <= kCommits; ++commit) {
    const std::size_t left = kCommits - commit, dice = random() % 6;
    const std::size_t branch = random() % tips.size();
    const bool must_merge = tips.size() > left + 1;
    if (must_merge || (dice == 0 && tips.size() > 1)) {
      parents.push_back({tips.front(), tips.back()});
      tips.pop_back();
      tips.front() = commit;
    } else if (dice == 1 && tips.size() < 4 && tips.size() <= left) {
      parents.push_back({tips[branch]});
      tips.push_back(commit);
    } else {
      parents.push_back({tips[branch]});
      tips[branch] = commit;
    }
  }
  return {parents, 0};
}

struct Scenario {
  double good_rate = 0, bad_rate = 1;  // Of failure.
  bool breaks_anywhere = false;        // Otherwise the first bad commit and its parents build.
  bool has_broken_builds = true;
};

// About one commit in eight, alone or in stretches of up to three.
std::set<Index> BrokenBuilds(const Graph& graph, std::mt19937& random) {
  std::set<Index> broken;
  for (Index start = 1; start < graph.bad(); ++start) {
    const std::size_t length = random() % 15 == 0 ? 1 + random() % 3 : 0;
    for (Index commit = start; commit < std::min(start + length, graph.bad()); ++commit) {
      broken.insert(commit);
    }
  }
  return broken;
}

struct Score {
  int histories = 0, named = 0, in_range = 0, blamed_wrongly = 0, missed = 0;
  double mean_runs = 0;
};

void PlayOne(const Scenario& scenario, unsigned seed, Score& score) {
  std::mt19937 random(seed);
  const Graph graph = Branching(random);
  const Index culprit = 1 + random() % graph.bad();
  std::set<Index> broken = scenario.has_broken_builds ? BrokenBuilds(graph, random) : std::set<Index>();
  if (!scenario.breaks_anywhere) {
    std::erase_if(broken, [&](Index commit) {
      return commit == culprit || std::ranges::count(graph.ParentsOf(culprit), commit) > 0;
    });
  }
  const Answer answer = Search(graph, [&](Index commit, bool) -> Reading {
    if (broken.contains(commit)) {
      return {Result::kUnmeasurable};
    }
    score.mean_runs += 1.0 / score.histories;
    const double rate = graph.Holds(commit, culprit) ? scenario.bad_rate : scenario.good_rate;
    return {static_cast<double>(random()) / 0x1p32 < rate ? Result::kFailed : Result::kPassed};
  });
  const bool holds_it = std::ranges::count(answer.commits, culprit) > 0;
  if (answer.kind == Kind::kCommit) {
    ++(holds_it && scenario.bad_rate > scenario.good_rate ? score.named : score.blamed_wrongly);
  } else {
    ++(holds_it ? score.in_range : score.missed);
  }
}

Score Play(const Scenario& scenario, int histories) {
  const char* asked = std::getenv("ASSAY_HISTORIES");
  Score score{.histories = asked != nullptr ? std::atoi(asked) : histories};
  for (int seed = 0; seed < score.histories; ++seed) {
    PlayOne(scenario, seed, score);
  }
  if (asked != nullptr) {
    std::printf("rates %g and %g: %d named, %d in the range, %d blamed wrongly, %d with no answer; %.1f runs\n",
                scenario.good_rate, scenario.bad_rate, score.named, score.in_range, score.blamed_wrongly, score.missed,
                score.mean_runs);
  }
  return score;
}

Reading Steady(bool fails) { return {fails ? Result::kFailed : Result::kPassed}; }

TEST(BisectSearch, NamesTheCommitThoughTheTestFailsByChanceOneTimeInTen) {
  const Score score = Play({.good_rate = 0.1}, 100);
  EXPECT_GE(score.named, 0.98 * score.histories);
  EXPECT_EQ(score.named + score.in_range, score.histories);
}

TEST(BisectSearch, GivesARangeThatHoldsTheCommitWhenItsNeighboursDoNotBuild) {
  const Score score = Play({.good_rate = 0.1, .breaks_anywhere = true}, 50);
  EXPECT_GT(score.in_range, 0);
  EXPECT_EQ(score.named + score.in_range, score.histories);
}

TEST(BisectSearch, FindsARegressionThatShowsOnlyAtTimes) {
  for (const Scenario& scenario : {Scenario{.bad_rate = 0.3}, Scenario{.good_rate = 0.1, .bad_rate = 0.6}}) {
    const Score score = Play(scenario, 10);
    EXPECT_GE(score.named, 0.98 * score.histories);
    EXPECT_EQ(score.blamed_wrongly, 0);
  }
}

TEST(BisectSearch, ASteadyTestCostsFewRuns) {
  const Score score = Play({.has_broken_builds = false}, 20);
  EXPECT_EQ(score.named, score.histories);
  EXPECT_LT(score.mean_runs, 20);
}

TEST(BisectSearch, BlamesNoCommitForATestThatWasAlwaysFlaky) {
  for (const double rate : {0.1, 0.4}) {
    EXPECT_EQ(Play({.good_rate = rate, .bad_rate = rate}, 3).blamed_wrongly, 0);
  }
}

TEST(BisectSearch, BlamesNoOtherCommitForASmallRiseInFlakiness) {
  for (const Scenario& scenario : {Scenario{.good_rate = 0.1, .bad_rate = 0.3}, Scenario{.bad_rate = 0.1}}) {
    EXPECT_EQ(Play(scenario, 2).blamed_wrongly, 0);
  }
}

TEST(BisectSearch, SaysWhenTheEndsAreNotAsTheyWereCalled) {
  const auto always = [](Result result) { return Search(Line(20), [=](Index, bool) { return Reading{result}; }); };
  EXPECT_EQ(always(Result::kFailed).kind, Kind::kNoDifference);
  EXPECT_EQ(always(Result::kUnmeasurable).kind, Kind::kEndsUnmeasured);
  EXPECT_EQ(always(Result::kPassed).kind, Kind::kNeverFails);
  EXPECT_EQ(always(Result::kPassed).commits, Indices());
}

TEST(BisectSearch, AnEndThatIsNotMeasuredIsNotTakenOnTrust) {
  const Answer first = Search(Line(8), [](Index commit, bool) { return commit == 0 ? Reading() : Steady(true); });
  EXPECT_EQ(first.kind, Kind::kRange);
  EXPECT_TRUE(first.may_be_none);
  const Answer last = Search(Line(8), [](Index commit, bool) { return commit >= 7 ? Reading() : Steady(false); });
  EXPECT_EQ(last.kind, Kind::kNeverFails);
  EXPECT_EQ(last.commits, Indices({7, 8}));
}

TEST(BisectSearch, StepsOverALongBrokenStretchWithoutWalkingIt) {
  int broken_visits = 0;
  const Answer answer = Search(Line(200), [&](Index commit, bool) {
    const bool is_broken = commit > 40 && commit < 160;
    broken_visits += is_broken ? 1 : 0;
    return is_broken ? Reading() : Steady(commit >= 170);
  });
  EXPECT_EQ(answer.commits, Indices({170}));
  EXPECT_LT(broken_visits, 12);
}

TEST(BisectSearch, FindsTheEdgesOfABrokenStretchInALongRange) {
  const Answer answer = Search(
      Line(400), [](Index commit, bool) { return commit >= 300 && commit < 310 ? Reading() : Steady(commit >= 305); });
  EXPECT_EQ(answer.kind, Kind::kRange);
  EXPECT_EQ(answer.commits, Indices({300, 301, 302, 303, 304, 305, 306, 307, 308, 309, 310}));
}

TEST(BisectSearch, AnEqualCommitIsNoFreshSample) {
  // Commits 1 to 5 are good and equal, as are 6 to 16. The first run among the good ones fails by chance.
  std::optional<Index> run_of[2];
  const Answer answer = Search(Line(16), [&](Index commit, bool has_run) -> Reading {
    if (commit == 0) {
      return Steady(false);
    }
    std::optional<Index>& twin = run_of[commit >= 6 ? 1 : 0];
    if (twin && !has_run) {
      return {Result::kEqual, *twin};
    }
    twin = commit;
    return Steady(commit >= 6 || !has_run);
  });
  EXPECT_EQ(answer.kind, Kind::kCommit);
  EXPECT_EQ(answer.commits, Indices({6}));
  EXPECT_EQ(std::ranges::count_if(answer.known, [](const Known& known) { return known.samples() > 0; }), 3);
}

TEST(BisectSearch, CommitsThatSkipAlikeMayStillHoldTheCause) {
  std::optional<Index> skipped;
  const Answer answer = Search(Line(8), [&](Index commit, bool) -> Reading {
    if (commit < 3 || commit > 5) {
      return Steady(commit > 5);
    }
    const Reading reading = skipped ? Reading{Result::kEqual, *skipped} : Reading();
    skipped = skipped.value_or(commit);
    return reading;
  });
  EXPECT_EQ(answer.commits, Indices({3, 4, 5, 6}));
}

TEST(BisectSearch, EqualsAreCheckedAgainWhenARunReadsMore) {
  int runs_of_good = 0;
  const Answer answer = Search(Line(8), [&](Index commit, bool has_run) -> Reading {
    if (commit == 0) {
      return {.kind = Result::kPassed, .read_more = ++runs_of_good == 2};
    }
    const bool seems_equal = commit != 8 && !has_run && runs_of_good < 2;
    return seems_equal ? Reading{Result::kEqual, 0} : Steady(commit >= 3);
  });
  EXPECT_EQ(answer.commits, Indices({3}));
}

TEST(BisectSearch, AnAbsentTestClearsACommitOnlyIfItHasPassedNowhere) {
  const auto search = [](Index first_absent) {
    return Search(Line(8), [=](Index commit, bool) {
      return commit >= first_absent && commit < 5 ? Reading{Result::kLacksTest} : Steady(commit >= 5);
    });
  };
  EXPECT_EQ(search(0).kind, Kind::kCommit);
  EXPECT_EQ(search(0).commits, Indices({5}));
  EXPECT_EQ(search(3).commits, Indices({3, 4, 5}));
}

TEST(BisectSearch, ABranchIsNotBlamedForAFailureThatItStartedWith) {
  // The branch 2 to 4 starts at the fork 1, and 5 merges it.
  const Graph merged({{}, {}, {1}, {2}, {3}, {0, 4}}, 1);
  const Reader all_but_good = [](Index commit, bool) { return Steady(commit != 0); };
  EXPECT_EQ(Search(merged, all_but_good).commits, Indices({2, 3, 4, 5}));
  EXPECT_EQ(Search(merged, [](Index commit, bool) { return Steady(commit >= 2); }).commits, Indices({2}));
  EXPECT_EQ(Search(Graph({{}, {}, {1}, {2}}, 1), all_but_good).kind, Kind::kFailsAtFork);
}

TEST(BisectSearch, ASearchThatIsCutShortGivesTheRangeSoFar) {
  const Reader steady = [](Index commit, bool) { return Steady(commit >= 20); };
  int left = 9;
  const Reader interrupted = [&](Index commit, bool) {
    return --left < 0 ? Reading{Result::kInterrupted} : steady(commit, true);
  };
  for (const Answer& answer : {Search(Line(64), steady, 9), Search(Line(64), interrupted)}) {
    EXPECT_NE(answer.kind, Kind::kCommit);
    EXPECT_EQ(std::ranges::count(answer.commits, 20), 1);
  }
}

}  // namespace
}  // namespace assay::bisect
