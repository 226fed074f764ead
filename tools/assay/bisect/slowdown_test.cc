#include "tools/assay/bisect/slowdown.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "tools/assay/testing/fake_host.h"

namespace assay::bisect {
namespace {

using records::Change;

// A commit's name is its number. Times have 3% of noise and a stall in one run of 20, and the machine keeps slowing.
class NoisyMachine {
 public:
  NoisyMachine(unsigned seed, int first_slow, double factor)
      : random_(seed), first_slow_(first_slow), factor_(factor) {}

  RunResult operator()(const std::string& commit) {
    level_ *= 1.005;
    const double noise = 1 + 0.03 * static_cast<double>(random_()) / 0x1p32;
    const double stall = random_() % 20 == 0 ? 1.5 : 1;
    RunResult run = test::Passed();
    run.finished.emplace().seconds = level_ * noise * stall * (std::stoi(commit) >= first_slow_ ? factor_ : 1);
    return run;
  }

 private:
  std::mt19937 random_;
  const int first_slow_;
  const double factor_;
  double level_ = 1;
};

class BisectSlowdown : public testing::Test {
 protected:
  Slowdown On(const Slowdown::Runner& machine) const { return {subject_, machine, machine, 0.025}; }

  const Gate gate_;
  const Subject subject_{gate_, ""};
};

TEST_F(BisectSlowdown, FindsAStepOnAMachineThatDrifts) {
  std::vector<Indices> parents(1);
  for (Index commit = 1; commit <= 32; ++commit) {
    parents.push_back({commit - 1});
  }
  const Graph graph(parents, 0);
  for (int first_slow = 1; first_slow <= 32; first_slow += 3) {
    NoisyMachine machine(first_slow, first_slow, 1.1);
    Slowdown slowdown = On(std::ref(machine));
    ASSERT_EQ(slowdown.CompareEnds("0", "32").change, Change::kSlower);
    const Answer answer =
        Search(graph, [&](Index commit, bool) { return Reading{slowdown.Sample(std::to_string(commit)).kind}; });
    EXPECT_EQ(answer.kind, Answer::Kind::kCommit);
    EXPECT_EQ(answer.commits, Indices({static_cast<Index>(first_slow)}));
  }
}

TEST_F(BisectSlowdown, NoiseAndDriftAreNoSlowdown) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    NoisyMachine machine(seed, 0, 1);
    EXPECT_NE(On(std::ref(machine)).CompareEnds("0", "32").change, Change::kSlower) << seed;
  }
}

TEST_F(BisectSlowdown, ARunThatFailsOrHadAnotherCardHasNoTime) {
  NoisyMachine machine(1, 5, 2);
  Slowdown slowdown = On([&](const std::string& commit) {
    RunResult run = commit == "6" ? test::Failed() : machine(commit);
    run.key.cards.card = commit == "7" ? "A100" : "H100";
    return run;
  });
  slowdown.CompareEnds("0", "9");
  EXPECT_EQ(slowdown.Sample("8").kind, Reading::Kind::kFailed);
  EXPECT_EQ(slowdown.Sample("6").kind, Reading::Kind::kUnmeasurable);
  EXPECT_EQ(slowdown.Sample("7").kind, Reading::Kind::kUnmeasurable);
}

}  // namespace
}  // namespace assay::bisect
