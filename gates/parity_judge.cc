// Claim: a comparison names the first position outside its budget, and NaN, zeros or nothing at all never pass.
#include "fixtures/refusal.h"
#include "gates/parity_checks.h"

namespace engine {
namespace {

using records::Verdict;

const gates::Emits<records::Parity> kEmits;
const Array<float> kLogits{{4, 2}, {3, 4, -1, 2, 0.5, 0.5, 8, 1}};

Array<float> Changed(const std::map<std::size_t, float>& changes) {
  Array<float> logits = kLogits;
  for (const auto& [index, value] : changes) logits.values[index] = value;
  return logits;
}

records::Parity Judge(const Array<float>& ours, const Array<float>& reference, const char* budget) {
  return model::Describe(CompareLogits(ours, reference, FindBudget(budget)), "", "", FindBudget(budget));
}

TEST(ParityJudge, PassesWithinTheBudget) {
  const Budget& budget = FindBudget("float");
  gates::ExpectWithin(budget, CompareLogits(Changed({{4, 0.50009F}}), kLogits, budget), "logits moved by 9e-5",
                      "the same, unmoved");
  EXPECT_EQ(Judge(Changed({{6, 8.1F}}), kLogits, "int8").verdict, Verdict::kPass);
}

TEST(ParityJudge, NamesTheFirstPositionNotTheWorst) {
  const records::Parity result = Judge(Changed({{5, 0.50011F}, {6, 9}}), kLogits, "float");
  EXPECT_EQ(result.verdict, Verdict::kFail);
  EXPECT_EQ(result.reason, "position 2: the difference 0.00011 at token 1 is over 0.0001");
  EXPECT_EQ(result.broken, 2);
  EXPECT_EQ(result.max_difference, 1);
  EXPECT_EQ(Judge(Changed({{7, 2}}), kLogits, "float").first_broken, 3);
}

TEST(ParityJudge, CosineAndKlEachCatchWhatTheOtherMisses) {
  // A shift leaves the softmax alone: (-1, 2) . (0, 3) / (sqrt(5) x 3).
  EXPECT_EQ(Judge(Changed({{2, 0}, {3, 3}}), kLogits, "int8").reason, "position 1: the cosine 0.894427 is under 0.999");
  // A scale leaves the angle alone. The probabilities go from (0.2689, 0.7311) to (0.1192, 0.8808).
  const records::Parity scaled = Judge(Changed({{0, 6}, {1, 8}}), kLogits, "int8");
  EXPECT_EQ(scaled.reason, "position 0: KL 0.0826 is over 0.015");
  EXPECT_NEAR(scaled.min_cosine, 1, 1e-12);
}

TEST(ParityJudge, NanInfinityAndZerosNeverPassOnEitherSideOrBoth) {
  const std::pair<Array<float>, const char*> cases[] = {{Changed({{3, NAN}}), "holds NaN at token 1"},
                                                        {Changed({{2, -INFINITY}}), "holds an infinity at token 0"},
                                                        {Changed({{2, 0}, {3, 0}}), "is all zero"}};
  for (const char* budget : {"float", "int8"}) {
    for (const auto& [bad, words] : cases) {
      EXPECT_EQ(Judge(bad, kLogits, budget).reason, std::string("position 1: the run ") + words);
      EXPECT_EQ(Judge(kLogits, bad, budget).reason, std::string("position 1: the reference ") + words);
      EXPECT_EQ(Judge(bad, bad, budget).verdict, Verdict::kFail);
    }
  }
}

TEST(ParityJudge, NoPositionsIsNotAPass) {
  for (const Array<float>& empty : {Array<float>{{0, 512}}, Array<float>{{512, 0}}, Array<float>{{0}}}) {
    EXPECT_EQ(Judge(empty, empty, "float").verdict, Verdict::kNotMeasured);
  }
}

TEST(ParityJudge, RefusesMismatchedShapes) {
  EXPECT_REFUSED(kWrongShape, "[2, 4] and [4, 2]", Judge({{2, 4}, kLogits.values}, kLogits, "float"));
  EXPECT_REFUSED(kWrongShape, "[2, 2, 2] is not", Judge({{2, 2, 2}, kLogits.values}, kLogits, "float"));
  EXPECT_EQ(Judge({{1, 4, 2}, kLogits.values}, kLogits, "float").positions, 4);
  EXPECT_REFUSED(kMissing, "known: float, int8", FindBudget("int4"));
}

TEST(ParityJudge, ARoutingIsComparedAsSetsOfExperts) {
  const auto breach = [](const std::vector<std::int32_t>& ours) {
    Comparison comparison;
    CompareRouting({{2, 1, 2}, ours}, {{2, 1, 2}, {0, 1, 2, 3}}, FindBudget("float"), comparison);
    return comparison.breach;
  };
  EXPECT_EQ(breach({1, 0, 3, 2}), "");
  EXPECT_EQ(breach({0, 1, 2, 1}), "the router chose otherwise in 1 of 4 slots, first at position 1 in layer 0");
}

}  // namespace
}  // namespace engine
