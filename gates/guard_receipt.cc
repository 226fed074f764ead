// Claim: a receipt skips only the guard that it stands for, and only a pass writes one.
#include <gmock/gmock.h>

#include <filesystem>

#include "engine/arch/names.h"
#include "engine/guard/guard.h"
#include "fixtures/program.h"
#include "fixtures/refusal.h"
#include "gates/on_card.h"
#include "gates/parity_checks.h"

namespace engine::guard {
namespace {

using fixtures::Opened;
using testing::HasSubstr;

const gates::Emits<records::Parity> kEmits;

// A card that gives the first logit wrong for each token that it runs alone.
class Wrong : public Pass {
 public:
  explicit Wrong(Pass& right, std::size_t batch = 1) : right_(right), batch_(batch) {}
  std::size_t batch() const override { return batch_; }
  std::size_t context() const override { return right_.context(); }
  void Run(const Batch& batch) override {
    right_.Run(batch);
    if (batch.tokens.size() == 1) batch.logits.front() += 5;
  }

 private:
  Pass& right_;
  std::size_t batch_;
};

class GuardReceipt : public gates::OnCard {
 protected:
  Outcome Guarded(const Opened& opened, Pass& pass, const Conditions& conditions,
                  const Budget& budget = FindBudget("int8")) const {
    return Guard(opened.file, settings_).Run(opened.model, pass, conditions, budget);
  }

  // Why the guard ran.
  std::string Why(const fixtures::Shares& shares = {"stage", 1}) const {
    spread::CardPass pass = gates::Placed(opened_, shares);
    const Outcome outcome = Guarded(opened_, pass, Conditions::Of(pass));
    EXPECT_EQ(outcome.comparison.has_value(), !outcome.objection.empty());
    return outcome.objection;
  }

  fixtures::Finished Logits(const Opened& opened) const {
    return fixtures::RunProgram({gates::BinaryFolder() / "assay-model", "logits", opened.file.path(), "--tokens",
                                 scratch_.Write("tokens", "1 2"), "--out", scratch_.Path("out.npy"), "--backend",
                                 "cuda", "--guard", "int8", "--receipts", settings_.folder});
  }

  const Opened opened_{BuildModel(fixtures::FindModel("qwen3-moe"))};
  const fixtures::Scratch scratch_;
  const Settings settings_{scratch_.Path("new/receipts"), 2, scratch_.Write("program", "one")};
};

TEST_F(GuardReceipt, APassIsSkippedUntilTheExecutableChanges) {
  EXPECT_EQ(Why(), "there is no receipt");
  EXPECT_EQ(Why(), "");
  scratch_.Write("program", "two");
  EXPECT_EQ(Why(), "the receipt is foreign: its executable differs");
  EXPECT_EQ(Why(), "");
}

TEST_F(GuardReceipt, ItStandsForOneModelCardDriverPrecisionPlacementAndPrompt) {
  spread::CardPass pass = gates::Placed(opened_);
  const Conditions conditions = Conditions::Of(pass);
  EXPECT_THAT(conditions.cards, HasSubstr(card_->Info().uuid));
  EXPECT_THAT(conditions.driver, testing::ContainsRegex(" [0-9]{3}\\.[0-9]+"));
  const auto receipt = [&] { return fixtures::Contents(Guarded(opened_, pass, conditions).receipt); };
  // Each is shown the first one's receipt under its own name.
  const auto shown_it = [&](const std::function<Outcome()>& other) {
    const std::string path = other().receipt;
    WriteFile(path, receipt());
    return other().objection;
  };
  const auto under = [&](const Conditions& changed) {
    return shown_it([&] { return Guarded(opened_, pass, changed); });
  };
  EXPECT_EQ(under({"another", conditions.driver, conditions.plan}), "the receipt is foreign: its card differs");
  EXPECT_EQ(under({conditions.cards, "another", conditions.plan}), "the receipt is foreign: its driver differs");
  EXPECT_EQ(under({conditions.cards, "", conditions.plan}), "the driver's version is unknown");
  EXPECT_THAT(under(Conditions::Of(gates::Placed(opened_, {"host", 0, {}, 1}))), HasSubstr("its placement differs"));
  EXPECT_THAT(shown_it([&] { return Guarded(opened_, pass, conditions, FindBudget("int8/qwen3moe/cpu/x86_64")); }),
              HasSubstr("its precision differs"));
  for (const auto& [context, batch] : {std::pair(1, gates::kBatch), std::pair(256, std::size_t{1})}) {
    spread::CardPass less(opened_.model, opened_.inventory,
                          RequestFor(opened_.inventory, fixtures::Shares{"", 1}, context, batch), pass.cards(), {2});
    EXPECT_THAT(shown_it([&] { return Guarded(opened_, less, conditions); }), HasSubstr("its prompt differs"));
  }
  fixtures::ModelSpec spec = fixtures::FindModel("qwen3-moe");
  ++*spec.seed;
  const Opened other(BuildModel(spec));
  spread::CardPass other_pass = gates::Placed(other);
  EXPECT_THAT(shown_it([&] { return Guarded(other, other_pass, conditions); }), HasSubstr("its model differs"));
}

TEST_F(GuardReceipt, EveryDeviceThatItStandsForComputedSomething) {
  fixtures::ModelSpec spec = fixtures::FindModel("llama-moe");
  spec.experts = 400;
  const Opened opened(BuildModel(spec));
  spread::CardPass pass = gates::Placed(opened, {"", 0.002, {0.002}, 0.002});
  Guarded(opened, pass, Conditions::Of(pass));
  EXPECT_THAT(pass.mixture().rows(), testing::Each(testing::Gt(0U)));
}

TEST_F(GuardReceipt, ADamagedOneRunsTheGuardAgain) {
  spread::CardPass pass = gates::Placed(opened_);
  const std::string path = Guarded(opened_, pass, Conditions::Of(pass)).receipt, whole = fixtures::Contents(path);
  for (const std::string& text :
       {whole.substr(0, whole.size() / 2), std::string(), std::string("{}"), std::string("[1]")}) {
    WriteFile(path, text);
    EXPECT_THAT(Why(), HasSubstr("the receipt is damaged")) << text;
    EXPECT_EQ(Why(), "");
  }
}

TEST_F(GuardReceipt, AFailureWritesNone) {
  spread::CardPass pass = gates::Placed(opened_);
  Wrong wrong(pass);
  for (int run = 0; run < 2; ++run)
    EXPECT_REFUSED(kGuardFailed, "disagree", Guarded(opened_, wrong, Conditions::Of(pass)));
  EXPECT_EQ(Why(), "there is no receipt");
}

TEST_F(GuardReceipt, ACardThatIsWrongOnlyWhenItDecodesFails) {
  spread::CardPass pass = gates::Placed(opened_);
  Wrong wrong(pass, 6);  // Whole batches make up the guard's 18 tokens.
  EXPECT_REFUSED(kGuardFailed, "disagree", Guarded(opened_, wrong, Conditions::Of(pass)));
}

// These runs are the measurement that the guard's budgets come from.
TEST_F(GuardReceipt, EachArchitecturePassesUnderItsCardsBudget) {
  for (const fixtures::ModelSpec& spec : fixtures::SmallModels()) {
    const Opened opened(BuildModel(spec));
    spread::CardPass pass = gates::Placed(opened);
    const Budget& budget = BudgetOn(*card_, opened.model);
    gates::ExpectWithin(budget, Guarded(opened, pass, Conditions::Of(pass), budget).comparison.value(),
                        spec.name + " under the guard", "cpu");
  }
}

TEST_F(GuardReceipt, TheCommandLineSaysWhatItDid) {
  gguf::Draft zeros = BuildModel(fixtures::FindModel("llama-moe"));
  fixtures::TensorOf(zeros, arch::tensor::kOutput).data = nullptr;  // Logits that are all zero never pass.
  const fixtures::Finished failed = Logits(Opened(zeros));
  EXPECT_EQ(failed.exit_code, 1) << failed.err;
  EXPECT_FALSE(std::filesystem::exists(scratch_.Path("out.npy")));
  EXPECT_THAT(Logits(opened_).err, HasSubstr("it ran because there is no receipt"));
  const fixtures::Finished again = Logits(opened_);
  EXPECT_THAT(again.err, HasSubstr("guard: skipped on the receipt"));
  EXPECT_EQ(again.exit_code, 0);
}

}  // namespace
}  // namespace engine::guard
