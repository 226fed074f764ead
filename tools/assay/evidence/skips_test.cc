#include "tools/assay/evidence/skips.h"

#include <gmock/gmock.h>

#include "tools/assay/evidence/publish.h"
#include "tools/assay/runners/skip_tree.h"

namespace assay {
namespace {

using testing::HasSubstr;

// A pass that has the names of the skipped tests t`first` to t`last`, and no ids.
GateResult Named(int first, int last) {
  GateResult result{.verdict = Verdict::kPass, .skipped = last - first + 1};
  for (int i = first; i <= last; ++i) {
    result.skipped_tests.push_back(fmt::format("t{}", i));
  }
  return result;
}

// The same as a block has it.
GateResult Published(int first, int last, const Detail& detail = {}) {
  GateResult result = Named(first, last);
  result.skipped_ids = SkippedIds(result);
  return Publishable({.results = {result}}, detail, Redactor(Env())).results.at(0);
}

std::string Why(const std::vector<GateResult>& passes) {
  Results results;
  for (const GateResult& pass : passes) {
    results.push_back(&pass);
  }
  return WhyNotEveryTestRan(results);
}

TEST(SkippedTests, ATestMustRunInOneOfThePasses) {
  EXPECT_EQ(Why({Published(1, 500), Published(501, 900)}), "");
  EXPECT_EQ(Why({Published(1, 500), Published(500, 900)}), "1 test ran on none of the required cards: t500");
  EXPECT_EQ(Why({Published(1, 500), Published(500, 900), Published(1, 499)}), "");
  EXPECT_THAT(Why({Published(1, 2)}), HasSubstr("2 tests ran on none"));
}

// A name that starts with `-` is skipped, and one that starts with `?` is a skip line that no test owns.
GateResult OnACard(const Strings& names, std::int64_t unnamed_passes = 0, const Detail& detail = {}) {
  Judgement judgement{.passed = unnamed_passes};
  for (std::string_view name : names) {
    const bool is_line = Consume(name, "?"), is_skip = is_line || Consume(name, "-");
    const std::size_t arrow = name.find(" > ");
    const std::string test(arrow == std::string_view::npos ? name : name.substr(arrow + 3));
    judgement.tests.push_back({.test = test,
                               .outcome = is_skip ? TestOutcome::kSkipped : TestOutcome::kPassed,
                               .reason = is_line ? test : "",
                               .parent = std::string(arrow == std::string_view::npos ? "" : name.substr(0, arrow))});
    ++(is_skip ? judgement.skipped : judgement.passed);
  }
  GateResult result{.verdict = Verdict::kPass, .passed = judgement.passed, .skipped = judgement.skipped};
  result.skipped_ids = SkipTree::Of(judgement).Text();
  return Publishable({.results = {result}}, detail, Redactor(Env())).results.at(0);
}

using TwoCards = std::vector<std::pair<Strings, Strings>>;

TEST(SkippedTests, ATestIsMissedWhateverNameEachCardSkipsItBy) {
  for (const auto& [first, second] : TwoCards{{{"t.b.x", "-t.a"}, {"t.b.x", "t.a.x", "-t.a.y"}},
                                              {{"u", "-t"}, {"u", "t > S.a", "-t > S.b"}},
                                              {{"a.x", "-a.y[NOTSET]"}, {"a.x", "a.y[1]", "-a.y[2]"}},
                                              {{"a.x", "-a.y[8.0]"}, {"a.x", "-a.y[9.0]"}},
                                              {{"I/S.x/0", "-I/S.y/A100"}, {"I/S.x/0", "-I/S.y/H100"}},
                                              {{"a.x", "-a"}, {"a.x", "-a"}},
                                              {{"x", "?SKIP: 8.0 is too old"}, {"x", "?SKIP: 9.0 is too old"}},
                                              {{"t > x", "?t > SKIP: old"}, {"t > x", "-t > y"}}}) {
    EXPECT_THAT(Why({OnACard(first), OnACard(second)}), HasSubstr("ran on none")) << Join(first);
    EXPECT_THAT(Why({OnACard(second), OnACard(first)}), HasSubstr("ran on none")) << Join(first);
  }
}

TEST(SkippedTests, NeighboursAreNotTakenForEachOther) {
  for (const auto& [first, second] : TwoCards{{{"t.b.x", "t.b.y", "-t.a"}, {"t.b.x", "-t.b.y", "t.a.x"}},
                                              {{"-a.y[0.1]", "a.y[0.2]"}, {"a.y[0.1]", "-a.y[0.2]"}},
                                              {{"-gemm", "gemm.old"}, {"gemm", "-gemm.old"}},
                                              {{"-t > a", "u > a"}, {"t > a", "-u > a"}},
                                              {{"u > y", "?t > SKIP: old"}, {"t > x", "-u > y"}},
                                              {{"x", "?SKIP: old"}, {"x"}}}) {
    EXPECT_EQ(Why({OnACard(first), OnACard(second)}), "") << Join(first);
  }
  EXPECT_THAT(Why({OnACard({"-a.x"}, 1), OnACard({"-a.y"}, 1)}), HasSubstr("does not show"));
}

TEST(SkippedTests, ACardThatLacksATestHasNotRunIt) {
  for (const auto& [first, second] : TwoCards{{{"a.x", "-a.y"}, {"a.x"}},
                                              {{"a.x", "-b"}, {"a.x", "a.z"}},
                                              {{"a.x[1]", "-a.y[1]"}, {"a.x[1]"}},
                                              {{"t > x", "-t > y"}, {"t > x", "u > y"}}}) {
    EXPECT_THAT(Why({OnACard(first), OnACard(second)}), HasSubstr("1 test ran on none")) << Join(first);
  }
  for (const auto& [first, second] : TwoCards{{{"a.x", "-a.y"}, {"a.y"}},
                                              {{"a.x", "-b"}, {"b.c.x[1]"}},
                                              {{"a.x", "-a.y[A100]"}, {"a.y[H100]"}},
                                              {{"a.x", "-I/S.y/A100"}, {"I/S.y/H100"}},
                                              {{"a.x", "-a.y > a.y (i=1)"}, {"a.y"}}}) {
    EXPECT_EQ(Why({OnACard(first), OnACard(second)}), "") << Join(first);
  }
  EXPECT_THAT(Why({OnACard({"a.x", "-a.y"}), OnACard({"a.x"}, 1)}), HasSubstr("does not show"));
}

TEST(SkippedTests, ACardThatLacksATestIsNotCreditedWhereItsPassesAreNotListed) {
  const auto large = [](Strings names) {
    for (int i = 0; i < 2001; ++i) {
      names.push_back(fmt::format("many.t{}", i));
    }
    return OnACard(names);
  };
  const auto in_doubt = HasSubstr("does not show that any required card ran 1 test");
  const GateResult skipping = large({"a.x", "-a.y"});
  EXPECT_THAT(Why({skipping, large({"a.x"})}), in_doubt);
  EXPECT_THAT(Why({skipping, large({"a.x", "a.z"})}), in_doubt);
  EXPECT_EQ(Why({skipping, large({"-a.x", "a.y"})}), "");
  EXPECT_EQ(Why({large({"a.x", "-a.y", "-b"}), large({"a.x", "a.y", "b.x"})}), "");

  const auto brief = [](const Strings& names) { return OnACard(names, 0, {.brief = Brief::kPasses}); };
  EXPECT_THAT(Why({brief({"x", "-y"}), brief({"x", "z"})}), in_doubt);
  EXPECT_EQ(Why({brief({"x", "-y"}), brief({"x", "y"})}), "");

  EXPECT_THAT(Why({OnACard({"-y"}, 5), OnACard({}, 5)}), in_doubt);
  EXPECT_THAT(Why({OnACard({"-y"}, 5), OnACard({}, 6)}), in_doubt);  // The sixth may be another test.
}

TEST(SkippedTests, AnyIdsCanBeRead) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) {
    deep += "abcdef0100000000";
  }
  for (const std::string& ids : Strings{deep, "0000000100000001", "abc", "00000000"}) {
    const GateResult result{.skipped = 1, .skipped_ids = ids};
    EXPECT_THAT(Why({result, result}), HasSubstr("ran on none"));
  }
}

TEST(SkippedTests, NamesStandInForIds) {
  EXPECT_EQ(Why({Named(1, 2), Named(3, 4)}), "");
  EXPECT_THAT(Why({Named(1, 2), Named(2, 3)}), HasSubstr("cards: t2"));
  EXPECT_THAT(Why({Named(70, 70), Published(1, 500)}), HasSubstr("cards: t70"));
}

TEST(SkippedTests, AListThatWasCutShowsNothing) {
  const GateResult cut = Published(1, 500, {.skipped_ids = 10});
  EXPECT_EQ(SkippedIds(cut), "");
  EXPECT_THAT(Why({cut, Published(500, 501)}), HasSubstr("does not list them all"));
  EXPECT_THAT(Why({cut}), HasSubstr("ran on none"));
  EXPECT_EQ(Why({cut, GateResult()}), "");
  EXPECT_EQ(Why({cut, Published(1, 2), Published(3, 4)}), "");
}

}  // namespace
}  // namespace assay
