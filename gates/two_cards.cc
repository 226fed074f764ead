// Claim: forms and rows are conserved when the tier is a card of its own.
#include "gates/conservation.h"

namespace engine::spread {
namespace {

const gates::Emits<records::Conservation, records::Parity> kEmits;

class TwoCards : public gates::OnCard {
 protected:
  void SetUp() override {
    OnCard::SetUp();
    if (card_ && cuda::CardCount() < 2) GTEST_SKIP() << "one card is visible";
  }
};

TEST_F(TwoCards, ConserveFormsAndRows) {
  for (const double on_stage : {0.0, 0.5, 1.0})
    gates::ExpectConserved(gates::WithDowns({Type::kQ6_K, Type::kQ5_1}),
                           {fmt::format("{} on the stage", on_stage), on_stage, {1}}, 1);
}

TEST_F(TwoCards, APassPutsItsTierOnTheSecond) {
  const fixtures::Opened opened(BuildModel(fixtures::FindModel("qwen3-moe")));
  CardPass one = gates::Placed(opened), two = gates::Placed(opened, {"tier", 0, {1}});
  EXPECT_NE(two.cards()[0]->Info().uuid, two.cards()[1]->Info().uuid);
  const auto tokens = opened.Tokens(17);
  const Budget& budget = FindBudget("int8");
  gates::ExpectWithin(budget,
                      CompareRuns(Session(opened.model, two), tokens, Session(opened.model, one).Run(tokens), budget),
                      "two cards", "one");
}

}  // namespace
}  // namespace engine::spread
