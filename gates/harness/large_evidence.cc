// The evidence of a project with hundreds of gates and mutants fits one block, which shows its problems first.
#include <algorithm>
#include <tuple>

#include "gates/harness/support.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/evidence/block.h"
#include "tools/assay/store/campaigns.h"
#include "tools/assay/tree/inputs.h"

namespace assay::test {
namespace {

class LargeProject : public InProject {
 public:
  LargeProject() {
    std::string config =
        "[evidence]\nrequire_mutants = true\n[defaults]\nrunner = 'gtest'\n"
        "command = 'build/tests/{{name}}_test --gtest_shuffle'\n";
    for (int i = 0; i < kGates; ++i) {
      config += fmt::format("[gate.{}]\n", GateName(i));
      Write(fmt::format("src/{}.cu", GateName(i)), std::to_string(i));
    }
    Write("assay.toml", config);
    for (int i = 0; i < kMutants; ++i) {
      Write(fmt::format("mutants/{}.patch", MutantName(i)), PatchText(i));
    }
    Commit();
  }

  static constexpr int kGates = 225, kMutants = 260;
  static std::string Word(int number) { return Sha256(std::to_string(number)).substr(0, 6); }
  static std::string GateName(int i) { return fmt::format("attention_{}", Word(i)); }
  static std::string MutantName(int i) { return fmt::format("off-by-one-in-{}", Word(kGates + i)); }
  static std::string PatchText(int i) {
    return fmt::format("Defect: defect {}\nGate: {}\n\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+1\n", i,
                       GateName(i % kGates));
  }

  // The first `failing` gates fail, and so many mutants of the last gates survive.
  void StoreResults(int failing, int surviving) const {
    const Workspace workspace(root(), ParseConfig(Read("assay.toml")));
    const Store store(workspace.state());
    const Tree tree = workspace.Snap().tree;
    const std::string tree_id = store.AddTree(tree);
    Digests digests(workspace.config(), tree);
    for (int i = 0; i < kMutants; ++i) {
      const assay::Gate& gate = workspace.config().gates.at(i % kGates);
      const bool survives = i < kGates && i >= kGates - surviving;
      store.Add(MutantResult{.mutant = MutantName(i),
                             .outcome = survives ? Outcome::kSurvived : Outcome::kKilled,
                             .killed_by = {"Attention.MatchesTheReference" + Word(i)},
                             .gate = gate.name,
                             .baseline = "pass",
                             .digest = digests.Of(gate),
                             .patch = BlobId(Algorithm::kSha1, PatchText(i)),
                             .finished_us = NowMicroseconds() - i * 7'654'321LL});
      if (i < kGates) {
        GateResult result = ResultOf(gate, i, i < failing);
        result.digest = digests.Of(gate);
        result.tree = tree_id;
        store.Add(GateRun{result});
      }
    }
  }

  std::string MakeBlock() const {
    const std::string block = Must("assay evidence | tee $OUTSIDE/body");
    RecordProperty("characters", static_cast<int>(block.size()));
    EXPECT_LT(block.size(), 60'000U);
    return block;
  }

 private:
  static GateResult ResultOf(const assay::Gate& gate, int i, bool fails) {
    GateResult result{.gate = gate.name,
                      .verdict = Verdict::kPass,
                      .passed = 1 + i * 37 % 400,
                      .command = gate.command.Text(),
                      .seconds = 100.0 / (i + 3),
                      .finished_us = NowMicroseconds() - i * 1'234'567LL,
                      .definition = DefinitionHash(gate),
                      .executable_sha256 = Sha256(gate.name),
                      .toolchain = {"nvcc 13.0.88", "g++ 12.2.0"}};
    if (i % 2 == 0) {
      std::tie(result.card, result.compute, result.driver) = std::tuple("NVIDIA H100 80GB HBM3", "9.0", "580.65");
    }
    if (fails) {
      result.verdict = Verdict::kFail;
      result.reason = "1 test failed";
      result.failed = 1;
      result.failed_tests = {"Attention.Causal"};
      result.assertions = {"attention.cc:41: the difference is 0.2"};
    }
    return result;
  }
};

TEST_F(LargeProject, FitsOneBlockThatVerifies) {
  StoreResults(0, 0);
  EXPECT_THAT(MakeBlock(), HasSubstr("### assay evidence: 225 pass\n\n<details><summary>225 passes<"));
  EXPECT_THAT(Run("assay verify $OUTSIDE/body"), Exits(0, "225 fresh"));
  Must("echo 1 >src/new.cu; git add src; git commit -qm more");
  EXPECT_THAT(Run("assay verify $OUTSIDE/body"), AllOf(Exits(3, "225 stale"), Not(Exits(3, "definition"))));
  EXPECT_THAT(MakeBlock(), HasSubstr("are stale: `src/new.cu changed"));
}

TEST_F(LargeProject, ShowsItsProblemsBeforeAnythingIsFolded) {
  StoreResults(3, 1);
  const std::string block = MakeBlock();
  const std::string open = block.substr(0, block.find("<details>"));
  EXPECT_THAT(open,
              AllOf(HasSubstr(GateName(2)), HasSubstr("the difference is 0.2"), HasSubstr(MutantName(kGates - 1))));
  EXPECT_LT(std::ranges::count(open, '\n'), 40);
  EXPECT_THAT(Run("assay verify $OUTSIDE/body"), Exits(1, "4 failed"));
}

TEST_F(LargeProject, FitsWhenEveryGateFails) {
  StoreResults(kGates, 0);
  MakeBlock();
  EXPECT_THAT(Run("assay verify $OUTSIDE/body"), Exits(1, "225 failed"));
}

}  // namespace
}  // namespace assay::test
