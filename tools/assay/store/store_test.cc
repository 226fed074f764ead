#include "tools/assay/store/store.h"

#include <gmock/gmock.h>

#include <random>

#include "tools/assay/base/hash.h"
#include "tools/assay/store/kept_tests.h"
#include "tools/assay/store/run_key.h"

namespace assay::test {
namespace {

using records::GateResult;
using records::MutantResult;
using records::Outcome;
using testing::ElementsAre;

constexpr std::int64_t kHourUs = 3'600'000'000;

class InStore : public testing::Test {
 protected:
  static GateRun RunAt(std::int64_t offset_us, Verdict verdict) {
    return {{.gate = "g", .verdict = verdict, .finished_us = NowMicroseconds() + offset_us, .digest = "d"}};
  }

  Strings Verdicts() const {
    Strings verdicts;
    std::int64_t last_us = 0;
    for (const GateRun& run : Store(state.path()).Runs("g", "d")) {
      verdicts.emplace_back(Name(run.result.verdict));
      EXPECT_LT(std::exchange(last_us, run.result.finished_us), run.result.finished_us);
    }
    return verdicts;
  }

  std::string_view AddMutant(Outcome outcome, const std::string& card) const {
    store.Add(MutantResult{.mutant = "m", .outcome = outcome, .digest = "d", .patch = "p", .card = card});
    return Name(store.FindMutant("d", "m", "p").value().outcome);
  }

  const TempFolder state;
  const Store store{state.path()};
};

TEST_F(InStore, ResultsAreInTheOrderOfWritingWhateverTheClockSaid) {
  Shelf(state.path(), ShelfKind::kGate, "g")
      .Insert(NowMicroseconds() + kHourUs, "d", {records::Write(RunAt(kHourUs, Verdict::kPass).result)});
  store.Add(RunAt(0, Verdict::kFail));
  store.Add(RunAt(-kHourUs, Verdict::kNotMeasured));
  EXPECT_THAT(Verdicts(), ElementsAre("pass", "fail", "not_measured"));
}

TEST_F(InStore, ALostRunHidesEarlierPassesAndNoFailure) {
  store.Add(RunAt(0, Verdict::kFail));
  store.Add(RunAt(0, Verdict::kPass));
  const StartMark mark = store.MarkStart(RunAt(0, Verdict::kPass).result);
  EXPECT_THAT(Verdicts(), ElementsAre("fail", "not_measured"));
  EXPECT_TRUE(store.Runs("g", "d").back().result.lost);
  mark.Remove();
  EXPECT_THAT(Verdicts(), ElementsAre("fail", "pass"));
}

TEST_F(InStore, AnImportedPassOutranksNoLaterFailureAndIsAddedOnce) {
  const GateRun old = RunAt(-kHourUs, Verdict::kPass);
  store.Add(RunAt(0, Verdict::kFail));
  store.Import(old);
  store.Import(old);
  store.Import(RunAt(kHourUs, Verdict::kPass));
  EXPECT_THAT(Verdicts(), ElementsAre("pass", "pass", "fail"));
  store.Import(RunAt(0, Verdict::kPass));
  store.Import(RunAt(kHourUs, Verdict::kFail));
  EXPECT_THAT(Verdicts(), ElementsAre("pass", "pass", "fail", "pass", "fail"));
}

TEST_F(InStore, ASurvivorOnOneCardStandsBesideAKillOnAnother) {
  EXPECT_EQ(AddMutant(Outcome::kNotBuilt, ""), "not_built");
  EXPECT_EQ(AddMutant(Outcome::kSurvived, "H100"), "survived");
  EXPECT_EQ(AddMutant(Outcome::kKilled, "H200"), "survived");
  EXPECT_EQ(AddMutant(Outcome::kKilled, "H100"), "killed");
  EXPECT_EQ(AddMutant(Outcome::kNotMeasured, "H100"), "killed");
}

TEST_F(InStore, ADamagedResultIsNamed) {
  Shelf(state.path(), ShelfKind::kGate, "g").Add("d", {});
  EXPECT_THAT([&] { Verdicts(); }, testing::ThrowsMessage<Refused>(testing::HasSubstr(".jsonl cannot be read")));
}

TEST_F(InStore, EachLayoutOfTheFirstReleaseIsMovedIn) {
  const auto put = [&](const std::string& path, const auto& record) {
    WriteAtomic(state.path() / path, records::Write(record) + "\n");
  };
  const MutantResult generated{.mutant = "a-1", .outcome = Outcome::kSurvived, .digest = "all", .file = "a.c"};
  put("results/g/00000000000000001-d.jsonl", RunAt(0, Verdict::kFail).result);
  put("results/g/00000000000000002-d.jsonl", RunAt(0, Verdict::kPass).result);
  put("mutants/m/" + Sha256("dp").substr(0, 32) + ".json", MutantResult{.mutant = "m", .outcome = Outcome::kKilled});
  put("generated/results/key", generated);
  put("generated/latest.jsonl", records::GeneratedSummary{.killed = 7});
  put("fail-first/d.json", records::FailFirst{.verdict = Verdict::kPass});
  WriteAtomic(state.path() / "probes/tree/h2d.jsonl", "a\nb\n");
  WriteAtomic(state.path() / "tests/g.all", std::string("a\0b\0", 4));
  WriteAtomic(state.path() / "tests/g.red", std::string("a\0", 2));

  for (int opening = 0; opening < 2; ++opening) {
    const Store moved(state.path());
    EXPECT_THAT(Verdicts(), ElementsAre("fail", "pass"));
    EXPECT_EQ(moved.FindKey("g", moved.Runs("g", "d").back().result.key), std::nullopt);  // It was not observed.
    EXPECT_EQ(moved.FindMutant("d", "m", "p").value().outcome, Outcome::kKilled);
    EXPECT_EQ(moved.FindMutant(generated).value().outcome, Outcome::kSurvived);
    EXPECT_EQ(moved.LatestCampaign().value().summary.killed, 7);
    EXPECT_EQ(moved.FindFailFirst("d").value().verdict, Verdict::kPass);
    EXPECT_THAT(moved.Probes("tree"), ElementsAre("a", "b"));
    EXPECT_THAT(moved.TestsOf("g").passing, ElementsAre("a", "b"));
    EXPECT_THAT(moved.TestsOf("g").killers, ElementsAre("a"));
  }
}

TEST(TestRecords, AreReadAndWrittenAsTheJsonLibraryDoes) {
  const Strings parts = {"", "a", "K.T/0", " ", "\"", "\\", "\n", "é", "}", ",\"parent\":\"", std::string(9000, 'x')};
  std::mt19937 random(1);
  const auto text = [&] { return parts[random() % parts.size()] + parts[random() % 4]; };
  std::vector<records::TestResult> tests;
  Strings expected;
  for (int i = 0; i < 300; ++i) {
    tests.push_back({"g", text(), static_cast<records::TestOutcome>(i % 3), i * 1e-6, text(), text()});
    expected.push_back(records::Write(tests.back()));
  }
  const TestRecords all("g", tests);
  Strings by_us, by_library;
  all.ForEach([&](const records::TestResult& test) { by_us.push_back(records::Write(test)); });
  all.ForEachPiece([&](const std::string& piece) {
    for (const std::string_view line : Split(piece, '\n')) {
      by_library.push_back(records::Write(records::Read<records::TestResult>(line)));
    }
  });
  EXPECT_EQ(by_us, expected);
  EXPECT_EQ(by_library, expected);
}

TEST(TestRecords, TheLibrarysLayoutIsReadDirectlyAndNoCutOfIt) {
  const std::string line = records::Write(records::TestResult{.gate = "g", .test = "t", .seconds = 0.5});
  records::TestResult test;
  EXPECT_TRUE(ReadPlainTest(line, test));
  for (std::size_t size = 1; size < line.size(); ++size) {
    EXPECT_FALSE(ReadPlainTest(line.substr(0, size), test)) << size;
    EXPECT_FALSE(ReadPlainTest(line.substr(0, size) + line, test)) << size;
  }
}

TEST(KeptTests, PassesPushOutOlderPassesAndNoFailure) {
  const TempFolder state;
  const KeptTests kept(state.path(), "g");
  const TestRecords tests("g", {{.test = "t"}});
  kept.Add({.verdict = Verdict::kFail, .finished_us = 1}, tests);
  for (int run = 2; run <= 202; ++run) {
    kept.Add({.verdict = Verdict::kPass, .finished_us = run, .key = std::to_string(run)}, tests);
  }
  EXPECT_EQ(kept.Places().size(), 201U);
  EXPECT_TRUE(kept.Places().contains(1));
  EXPECT_FALSE(kept.OfPass("2").has_value());
  EXPECT_FALSE(kept.OfPass("3").value_or(TestRecords()).empty());
  kept.Add({.verdict = Verdict::kPass, .finished_us = 203, .key = "none"}, {});
  EXPECT_TRUE(kept.OfPass("none").value_or(tests).empty());
}

}  // namespace
}  // namespace assay::test
