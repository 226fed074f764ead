// The leg and step probes check what they time, and `plan` takes the rates.
#include <gmock/gmock.h>

#include "gates/on_card.h"
#include "gates/support/probed.h"
#include "records/engine_kinds.h"

namespace {

using CardProbes = gates::OnCard;

TEST_F(CardProbes, TheLegGivesTheProcessorsRowsAndTheReadEveryWord) {
  const auto probed = gates::Probe<records::LegRate>("leg", {"--arm", "qwen3-30b-a3b", "--rotate-bytes", "256MiB"});
  ASSERT_EQ(probed.results.size(), 2U) << probed.err;
  for (const records::LegRate& result : probed.results) {
    EXPECT_EQ(gates::Flaw(result), "") << result.arm;
    EXPECT_DOUBLE_EQ(result.read_share, result.gb_per_s / probed.results.front().gb_per_s);
  }
}

TEST_F(CardProbes, TheStepsPartsAreCheckedAndOnlyAQuietRunGivesRates) {
  const fixtures::Opened opened(BuildModel(fixtures::FindModel("qwen3-moe")));
  const auto probed = gates::Probe<records::StepPart>(
      "step", {"--file", opened.file.path(), "--layers", "4", "--context", "8", "--threads", "2"});
  ASSERT_EQ(probed.results.size(), 8U) << probed.err;
  for (const records::StepPart& result : probed.results) EXPECT_EQ(gates::Flaw(result), "") << result.arm;
  const fixtures::Finished plan =
      fixtures::RunProgram({gates::BinaryFolder() / "assay-model", "plan", opened.file.path(), "--card", "1GiB",
                            "--probes", opened.scratch.Write("rates.jsonl", probed.out)});
  EXPECT_THAT(plan.out + plan.err,
              testing::HasSubstr(probed.exit_code == 0 ? "Predicted step" : "holds no step_rates record"));
}

}  // namespace
