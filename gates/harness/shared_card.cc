// Claim: the workers of a campaign share a card as far as its memory allows, and a survivor says whether a strict run
// catches it. The driver is the stand-in.
#include "gates/harness/generated.h"

namespace assay::test {
namespace {

class SharedCard : public WithCode {
 protected:
  void SetUp() override { REQUIRE_PROGRAM("python3"); }

  // The most runs that were on the card at once. The second run waits a while for company.
  int MostAtOnce(int mebibytes, const std::string& keys = "") const {
    SetCards(fmt::format("0, GPU-a, NVIDIA H200, 580.1, 9.0, {}, Disabled\n", mebibytes));
    Write("a.py", "def f(x):\n    return x + 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10 + 11 + 12\n");
    Script("t", R"sh(cd "$OUTSIDE"; sample_cuda launch=k; touch on/$$; echo >>runs
if [ "$(wc -l <runs)" = 2 ]; then for _ in $(seq $PATIENCE); do [ "$(ls on | wc -l)" -gt 1 ] && break; sleep 0.1; done; fi
ls on | wc -l >>counts; sleep 0.03; rm on/$$; echo ok)sh");
    Must("cd $OUTSIDE; rm -rf on runs counts; mkdir on");
    const int patience = mebibytes > 9000 && keys.empty() ? 200 : 3;
    Gate(fmt::format("gpus = 1\nstrict = {}\n{}\n{}", !Contains(keys, "watch"), keys,
                     Plain(fmt::format("PATIENCE={} ./t", patience))));
    const Ran ran = Generate("-j3 --operator arithmetic");
    EXPECT_EQ(ran.Only<GeneratedSummary>().not_reached, 12) << ran;
    return std::stoi(Must("sort -n $OUTSIDE/counts | tail -1"));
  }
};

TEST_F(SharedCard, WorkersShareOnlyAWatchedCardWithRoomForThem) {
  EXPECT_GT(MostAtOnce(80000), 1);
  EXPECT_EQ(MostAtOnce(2000), 1);
  EXPECT_EQ(MostAtOnce(80000, "exclusive = true"), 1);
  EXPECT_EQ(MostAtOnce(80000, "watch = false"), 1);
}

TEST_F(SharedCard, ASurvivorSaysWhetherAStrictRunCatchesItAndNeitherKindIsReusedForTheOther) {
  SetCards(kH100);
  Write("a.py", "def step():\n    spare = 1 + 1\n    return 'store_past_end' if 1 - 1 else 'copy'\n");
  Gate("gpus = 1\n" + Plain(R"sh(sample_cuda launch=k $(python3 -Sc "import a; print(a.step())"))sh"));
  EXPECT_THAT(
      Run("assay mutate --generate -j1 --operator arithmetic").out,
      testing::ContainsRegex("a-2-[0-9a-f]+\n.*a-3-[0-9a-f]+  .a strict run catches it.\n.*catches 1 survivor"));

  const Ran strict = Generate("-j1 --operator arithmetic --strict");
  EXPECT_EQ(Fate(strict, "becomes `1 + 1`"), "killed");
  for (const MutantResult& result : strict.All<MutantResult>()) {
    EXPECT_TRUE(result.strict && !result.reused && result.strict_outcome.empty()) << result.mutant;
  }
  EXPECT_EQ(Generate("-j1 --operator arithmetic").Only<GeneratedSummary>().survived, 2);
}

}  // namespace
}  // namespace assay::test
