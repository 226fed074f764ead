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

// A card that gives each position's first logit wrong.
class Wrong : public Pass {
 public:
  explicit Wrong(Pass& right) : right_(right) {}
  std::size_t batch() const override { return 1; }
  std::size_t context() const override { return right_.context(); }
  void Run(const Batch& batch) override {
    right_.Run(batch);
    batch.logits.front() += 5;
  }

 private:
  Pass& right_;
};

class GuardReceipt : public gates::OnCard {
 protected:
  Outcome Guarded(const Opened& opened, Pass& pass, const Key& conditions, const char* budget = "int8") const {
    return Guard(opened.file, opened.model, pass, conditions, FindBudget(budget), settings_);
  }

  // Why the guard ran.
  std::string Why(const fixtures::Shares& shares = {"stage", 1}) const {
    spread::CardPass pass = gates::Placed(opened_, shares);
    const Outcome outcome = Guarded(opened_, pass, ConditionsOf(pass));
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

TEST_F(GuardReceipt, ItStandsForOneModelCardDriverPrecisionAndPlacement) {
  spread::CardPass pass = gates::Placed(opened_);
  const Key conditions = ConditionsOf(pass);
  EXPECT_THAT(conditions.at("card"), HasSubstr(card_->Info().uuid));
  EXPECT_THAT(conditions.at("driver"), HasSubstr(card_->Info().cuda_driver + "; " + card_->Info().module));
  const auto receipt = [&] { return fixtures::Contents(Guarded(opened_, pass, conditions).receipt); };
  // Each is shown the first one's receipt under its own name.
  const auto shown_it = [&](const std::function<Outcome()>& other) {
    WriteFile(other().receipt, receipt());
    return other().objection;
  };
  for (const std::string name : {"card", "driver"}) {
    Key changed = conditions;
    changed[name] += "x";
    EXPECT_EQ(shown_it([&] { return Guarded(opened_, pass, changed); }),
              "the receipt is foreign: its " + name + " differs");
  }
  const Opened other(BuildModel(fixtures::FindModel("llama-moe")));
  spread::CardPass other_pass = gates::Placed(other);
  EXPECT_EQ(shown_it([&] { return Guarded(other, other_pass, conditions); }),
            "the receipt is foreign: its model differs");
  EXPECT_THAT(shown_it([&] { return Guarded(opened_, pass, conditions, "int8/qwen3moe/cpu/x86_64"); }),
              HasSubstr("its precision differs"));
  Why({"host", 0, {}, 1});
  EXPECT_THAT(Why(), HasSubstr("its placement differs"));
}

TEST_F(GuardReceipt, ADamagedOneRunsTheGuardAgain) {
  spread::CardPass pass = gates::Placed(opened_);
  const std::string path = Guarded(opened_, pass, ConditionsOf(pass)).receipt, whole = fixtures::Contents(path);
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
    EXPECT_REFUSED(kGuardFailed, "disagree", Guarded(opened_, wrong, ConditionsOf(pass)));
  EXPECT_EQ(Why(), "there is no receipt");
}

// These runs are the measurement that the guard's budgets come from.
TEST_F(GuardReceipt, EachArchitecturePassesUnderItsCardsBudget) {
  std::string unmeasured;
  for (const fixtures::ModelSpec& spec : fixtures::SmallModels()) {
    const Opened opened(BuildModel(spec));
    spread::CardPass pass = gates::Placed(opened);
    const Budget* budget = &FindBudget("int8");
    try {
      budget = &CardBudget("guard", spec.architecture, card_->Info().name);
    } catch (const Error& error) {
      unmeasured = error.what();
    }
    gates::ExpectWithin(*budget, Guard(opened.file, opened.model, pass, {}, *budget, settings_).comparison.value(),
                        spec.name + " under the guard", "cpu");
  }
  if (!unmeasured.empty()) GTEST_SKIP() << unmeasured;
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
