// Claim: a comparison names the first position outside its budget, masks and outliers hide nothing, and NaN, zeros or
// nothing at all never pass.
#include <gmock/gmock.h>

#include <cfloat>
#include <random>

#include "fixtures/refusal.h"
#include "gates/parity_checks.h"

namespace engine {
namespace {

using records::Verdict;
using testing::HasSubstr;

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

// A row whose first three tokens hold nearly all the probability, so that KL cannot see the other 200. Those depend on
// `seed`, and have normal noise of the size of `error` on top.
Array<float> Peaked(unsigned seed, float error = 0) {
  std::mt19937 tail(seed), noise(99);
  std::normal_distribution<float> value(0, 2), unit(0, 1);
  Array<float> row{{203}, {22, 20, 19}};
  while (row.values.size() < row.shape[0]) row.values.push_back(value(tail) + error * unit(noise));
  return row;
}

Array<float> Padded(Array<float> row, float value, std::size_t count = 64) {
  row.values.insert(row.values.end(), count, value);
  row.shape = {row.values.size()};
  return row;
}

// Every way to write a mask: -inf, the lowest float32, bfloat16 and float16, and round numbers, as they are or rounded.
constexpr float kMasks[] = {-INFINITY, -FLT_MAX, -3.3895314e38F, -65504, -1e30F, -1e9F, -1e4F, -9984};

TEST(ParityJudge, AMaskChangesNoFigure) {
  for (const Array<float>& ours : {Peaked(1, 0.02F), Peaked(2)}) {
    const records::Parity bare = Judge(ours, Peaked(1), "int8");
    for (const float our_mask : kMasks) {
      for (const float mask : kMasks) {
        EXPECT_EQ(records::Write(Judge(Padded(ours, our_mask), Padded(Peaked(1), mask), "int8")), records::Write(bare));
      }
    }
  }
  EXPECT_EQ(Judge(Peaked(1, 0.02F), Peaked(1), "int8").verdict, Verdict::kPass);
  EXPECT_EQ(Judge(Peaked(2), Peaked(1), "int8").verdict, Verdict::kFail);
  const Array<float> masked = Padded(Peaked(1), -INFINITY);
  EXPECT_EQ(CompareLogits(masked, masked, FindBudget("float")).masked, 64U);
}

TEST(ParityJudge, MasksMustAgree) {
  for (const float mask : kMasks) {
    const Array<float> masked = Changed({{2, mask}});
    EXPECT_THAT(Judge(masked, kLogits, "int8").reason, HasSubstr("position 1: only the run masks token 0"));
    EXPECT_THAT(Judge(kLogits, masked, "int8").reason, HasSubstr("position 1: only the reference masks token 0"));
    EXPECT_THAT(Judge(Changed({{2, NAN}}), masked, "int8").reason, HasSubstr("the run holds NaN"));
  }
}

// `change` is made to both sides. Noise in place of the tail must still fail, and a small error in it still pass.
void ExpectTheTailIsJudged(const char* what, const std::function<Array<float>(Array<float>)>& change) {
  const Array<float> reference = change(Peaked(1));
  EXPECT_THAT(Judge(change(Peaked(2)), reference, "int8").reason, HasSubstr("the cosine")) << what;
  EXPECT_EQ(Judge(change(Peaked(1, 0.02F)), reference, "int8").reason, "") << what;
}

TEST(ParityJudge, LargeValuesHideNoNoise) {
  ExpectTheTailIsJudged("an outlier", [](Array<float> row) { return Padded(std::move(row), 1e4F, 1); });
  ExpectTheTailIsJudged("the largest float", [](Array<float> row) { return Padded(std::move(row), FLT_MAX, 1); });
  ExpectTheTailIsJudged("a soft mask", [](Array<float> row) { return Padded(std::move(row), -1000); });
  ExpectTheTailIsJudged("on most tokens", [](Array<float> row) { return Padded(std::move(row), -100, 2000); });
  ExpectTheTailIsJudged("an offset, and padding that is zero", [](Array<float> row) {
    for (float& value : row.values) value -= 300;
    return Padded(std::move(row), 0);
  });
}

TEST(ParityJudge, AnOffsetHidesNoNoise) {
  Array<float> ours = Peaked(2), reference = Peaked(1);
  for (Array<float>* row : {&ours, &reference}) {
    std::fill_n(row->values.begin(), 3, 12);
    for (float& value : row->values) value -= 300;
  }
  EXPECT_THAT(Judge(ours, reference, "int8").reason, HasSubstr("the cosine"));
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
                                                        {Changed({{2, INFINITY}}), "holds an infinity at token 0"},
                                                        {Changed({{2, -INFINITY}, {3, -1e9}}), "masks every token"},
                                                        {Changed({{2, -INFINITY}, {3, 0}}), "is all zero"},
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
  EXPECT_REFUSED(kMissing, "known: float, guard-float, guard-int8, int8, leg, float/", FindBudget("int4"));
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
