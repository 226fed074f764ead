#include "engine/parity/budget.h"

#include <gtest/gtest.h>

#include "fixtures/refusal.h"

namespace engine {
namespace {

Budgets WithRow(const std::string& name, const std::string& limits) {
  return BuiltInBudgets().With(fmt::format("['{}']\nmeasurement = 'a test'\n{}", name, limits));
}

TEST(Budgets, TheBuiltInFileIsRead) {
  const Budget& budget = FindBudget("int8/qwen3moe/NVIDIA H200/x86_64");
  EXPECT_EQ(budget, (Budget{budget.name, INFINITY, 0.9993, 0.006, 0.03, budget.measurement}));
  EXPECT_TRUE(budget.measurement.starts_with("cuda against float, 12 models"));
}

TEST(Budgets, AnUnlistedCardHasTheBudgetForAnyEngine) {
  for (const char* use : {"float", "int8", "guard-float", "guard-int8"}) {
    EXPECT_EQ(BuiltInBudgets().For(use, "llama", "NVIDIA GeForce RTX 3090"), FindBudget(use));
  }
  const Budgets listed = WithRow(DeviceBudgetName("float", "llama", "A card"), "max_difference = 2e-5");
  EXPECT_EQ(listed.For("float", "llama", "A card").max_difference, 2e-5);
  EXPECT_EQ(listed.For("float", "qwen3", "A card").name, "float");
}

TEST(Budgets, ARowCannotLoosenTheOneThatItRefines) {
  const std::string card = "int8/llama/A card/x86_64";
  EXPECT_EQ(WithRow(card, "min_cosine = 0.999\nmax_kl = 0.015").Find(card).max_rerouted, 0);
  EXPECT_REFUSED(kOutOfRange, "min_cosine is looser", WithRow(card, "min_cosine = 0.99\nmax_kl = 0.015"));
  EXPECT_REFUSED(kOutOfRange, "max_kl is looser", WithRow(card, "min_cosine = 0.999\nmax_kl = 0.02"));
  EXPECT_REFUSED(kOutOfRange, "max_kl is looser", WithRow(card, "min_cosine = 0.999"));
  EXPECT_REFUSED(kOutOfRange, "max_rerouted is", WithRow(card, "min_cosine = 1\nmax_kl = 0\nmax_rerouted = 1"));
  EXPECT_REFUSED(kOutOfRange, "max_difference is looser", WithRow("float", "max_difference = 1"));
  EXPECT_REFUSED(kMissing, "unknown budget \"int4\"", WithRow("int4/llama/A card/x86_64", "max_kl = 1"));
  EXPECT_EQ(WithRow("deep", "max_kl = 1").Find("deep").max_kl, 1);
}

TEST(Budgets, ABadFileIsRefusedWithItsLine) {
  EXPECT_REFUSED(kMalformed, "line 1: budget \"a\": unknown key max_KL", WithRow("a", "max_KL = 1"));
  for (const char* value : {"nan", "inf", "-1", "'1'", "true", "99.9"}) {
    EXPECT_REFUSED(kOutOfRange, "from 0 to 1", WithRow("a", std::string("min_cosine = ") + value)) << value;
  }
  EXPECT_REFUSED(kMissing, "no limit", WithRow("a", "max_rerouted = 0.1"));
  EXPECT_REFUSED(kMissing, "what measurement", Budgets().With("[a]\nmax_kl = 1"));
  EXPECT_REFUSED(kMalformed, "not a table", Budgets().With("max_kl = 1"));
  EXPECT_REFUSED(kMalformed, "line 3: ", WithRow("a", "max_kl = 0,1"));
  EXPECT_REFUSED(kOverLimit, "1024 bytes", Budgets().With(std::string(2000, '#')));
  EXPECT_REFUSED(kUnsupported, "UTF-16", Budgets().With(std::string("\xFF\xFE[\0", 4)));
}

TEST(Budgets, AWrittenRowReadsBackHoweverItIsSaved) {
  const Budget row{"int8/llama/\"Caf\u00e9\" 1.5 \\ card/x86_64", INFINITY, 0.9999, 1e-6, 0, "it's \"measured\""};
  EXPECT_EQ(BuiltInBudgets().With(BudgetText(row)).Find(row.name), row);
  EXPECT_EQ(Budgets().With("\xEF\xBB\xBF[a]\r\n\tmax_kl = 1\r\nmeasurement = 'm'").Find("a").max_kl, 1);
}

}  // namespace
}  // namespace engine
