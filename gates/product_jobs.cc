// Claim: the kernels for products, started alone, give what plain arithmetic in double does, and write nothing else.
#include <numeric>

#include "engine/quant/int8.h"
#include "gates/on_jobs.h"

namespace engine::cuda {
namespace {

using gates::Doubles;
using gates::JobMemory;
using gates::Matrix;
using enum ProductsJob::Then;

constexpr std::uint32_t kFirstHeld = 2, kHeld = 3, kExperts = 6;

struct Case {
  Type type = Type::kQ8_0;
  ProductsJob::Then then = kStore;
  std::uint32_t outputs = 11;
  std::uint32_t columns = 256;
  std::uint32_t rows = 3;
  std::uint32_t rows_for_input = 1;
  std::uint32_t first_row = 0;
  std::uint32_t unused_experts = 0;  // The card holds them too, ahead of the others, but only in name.
  bool chosen_earlier = false;
  std::vector<std::int32_t> chosen;  // Counted from the first that is held. Without any, the job has no experts.
  float last_input = 1;
};

// Each slot has an expert of its own as far as they last, and some are another card's.
Case WithExperts(Case of) {
  for (std::uint32_t slot = 0; slot < of.rows; ++slot) of.chosen.push_back(static_cast<int>((slot * 3 + 2) % 5) - 1);
  return of;
}

Case GateAndUp(Type type, std::uint32_t columns, std::uint32_t slots) {
  return WithExperts({.type = type, .then = kSwiGluOfPair, .columns = columns, .rows = slots, .rows_for_input = slots});
}

Case Down(Type type, std::uint32_t columns, std::uint32_t slots) {
  return WithExperts({.type = type, .columns = columns, .rows = slots, .chosen_earlier = true});
}

template <class Block>
void AppendValues(const std::vector<Block>& blocks, Doubles& values) {
  for (const Block& block : blocks) {
    for (const std::int8_t quant : block.quants) values.push_back(double{block.scale} * quant);
  }
}

// An input as the weights meet it.
Doubles AsMultiplied(std::span<const float> input, const Case& of) {
  if (of.chosen.empty()) return {input.begin(), input.end()};
  const Int8Row rounded(FormOf(of.type), input);
  Doubles values;
  AppendValues(rounded.wide, values);
  AppendValues(rounded.narrow, values);
  return values;
}

double Product(const Matrix& matrix, std::size_t row, const Doubles& x) {
  const Floats weights = matrix.Row(row);
  return std::inner_product(weights.begin(), weights.end(), x.begin(), 0.0);
}

double SwiGlu(double gate, double up) { return gate / (1 + std::exp(-gate)) * up; }

// A case's arrays on the host.
struct Operands {
  Matrix weights, up;
  Floats x, before;  // `before` is shaped as the output: what it holds at first, or the gate's products.

  Doubles Wanted(const Case& of, std::size_t row) const {
    const Doubles input = AsMultiplied(std::span(x).subspan(row / of.rows_for_input * of.columns, of.columns), of);
    const std::size_t first = of.chosen.empty() ? 0 : std::size_t{of.outputs} * of.chosen[row];
    Doubles wanted(of.outputs);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const double product = Product(weights, first + i, input), other = before[row * of.outputs + i];
      wanted[i] = product;
      if (of.then == kAdd) wanted[i] += other;
      if (of.then == kSwiGluOfPair) wanted[i] = SwiGlu(product, Product(up, first + i, input));
      if (of.then == kSwiGluOfGate) wanted[i] = SwiGlu(other, product);
    }
    return wanted;
  }
};

class ProductJobs : public gates::OnJobs {
 protected:
  // Returns whether the inputs were rounded by a kernel of their own.
  bool Check(const Case& of) {
    SCOPED_TRACE(fmt::format("{}, then {}, {} by {}, {} rows", TypeName(of.type), static_cast<int>(of.then), of.outputs,
                             of.columns, of.rows));
    const Operands operands = OperandsOf(of);
    JobMemory memory = NewMemory();
    ProductsJob job = JobOf(of, operands, memory);
    float* out = of.then == kAdd ? memory.Put(operands.before) : memory.Blank<float>(operands.before.size());
    job.out = gates::StartOfArray(out, std::uint64_t{of.first_row} * of.outputs);
    for (std::size_t row = 0; row < of.rows; ++row) {
      const bool is_computed = of.chosen.empty() || static_cast<std::uint32_t>(of.chosen[row]) < kHeld;
      if (is_computed) memory.ExpectNear(out + row * of.outputs, operands.Wanted(of, row));
    }
    memory.Run(job);
    return memory.ScratchWasWritten();
  }

  // The staged kernel needs the copy engine of compute 9.0.
  void CheckStaged(const Case& of) { EXPECT_EQ(Check(of), std::stod(card_->Info().compute) < 9); }

 private:
  Operands OperandsOf(const Case& of) {
    const std::uint32_t rows = of.outputs * (of.chosen.empty() ? 1 : kHeld);
    Operands operands{{of.type, rows, of.columns, random_},
                      {of.type, of.then == kSwiGluOfPair ? rows : 0, of.columns, random_},
                      Random(std::size_t{of.rows} / of.rows_for_input * of.columns),
                      Random(std::size_t{of.rows} * of.outputs)};
    if (of.columns > 256) std::fill_n(operands.x.begin(), 256, 0.0F);  // A block with no scale.
    operands.x.back() = of.last_input;
    return operands;
  }

  static ProductsJob JobOf(const Case& of, const Operands& operands, JobMemory& memory) {
    ProductsJob job{
        .weights = {of.type, memory.Put(operands.weights.bytes), of.columns, of.outputs, operands.weights.row_bytes},
        .x = memory.PutLate(operands.x),
        .rows = of.rows,
        .then = of.then,
        .chosen_earlier = of.chosen_earlier,
        .rows_for_input = of.rows_for_input};
    if (of.then == kSwiGluOfPair) job.up = memory.Put(operands.up.bytes);
    if (of.then == kSwiGluOfGate) job.gate = memory.Put(operands.before);
    if (of.first_row != 0) job.first_row = memory.Put(std::vector{of.first_row});
    if (of.chosen.empty()) return job;

    std::vector<std::int32_t> chosen = of.chosen;
    for (std::int32_t& expert : chosen) expert += static_cast<std::int32_t>(kFirstHeld + of.unused_experts);
    job.slots = {memory.Put(chosen), kExperts + of.unused_experts, kFirstHeld, kHeld + of.unused_experts};
    job.weights.data = gates::StartOfArray(job.weights.data, job.weights.row_bytes * of.outputs * of.unused_experts);
    job.quantized = memory.Scratch(of.rows / of.rows_for_input * FormBytes(FormOf(of.type), of.columns));
    return job;
  }
};

// Long enough for a lane to take several pieces, and ragged where the type allows.
std::uint32_t LongRow(Type type) {
  if (!gates::IsQuantized(type)) return 1061;
  return FormOf(type) == Form::kQ8Act ? 1280 : 1184;
}

TEST_F(ProductJobs, FloatsMeetEveryType) {
  for (const Type type : fixtures::kDecodedTypes) Check({.type = type, .columns = LongRow(type)});
}

TEST_F(ProductJobs, RoundedInputsMeetEveryType) {
  for (const Type type : fixtures::kDecodedTypes) {
    Check(WithExperts({.type = type, .columns = LongRow(type), .rows = 6, .rows_for_input = 3}));
    Check(WithExperts({.type = type, .columns = gates::IsQuantized(type) ? 512U : 45U, .rows = 5}));
  }
}

TEST_F(ProductJobs, EachEndingIsApplied) {
  for (const ProductsJob::Then then : {kAdd, kSwiGluOfPair, kSwiGluOfGate}) {
    Check({.then = then, .outputs = 12});
    Check(WithExperts({.then = then, .outputs = 37, .rows = 4, .rows_for_input = 2}));
  }
}

TEST_F(ProductJobs, ALateRowOfTheOutputIsReached) { Check({.first_row = 1 << 30}); }

TEST_F(ProductJobs, ALateExpertIsReached) {
  for (const bool chosen_earlier : {false, true})
    Check({.rows = 2, .unused_experts = 1 << 24, .chosen_earlier = chosen_earlier, .chosen = {2, 0}});
}

TEST_F(ProductJobs, OneTokenTakesOneKernelForEveryQuantizedType) {
  for (const Type type : fixtures::kDecodedTypes) {
    if (!gates::IsQuantized(type)) continue;
    CheckStaged(GateAndUp(type, LongRow(type), 5));
    CheckStaged(Down(type, 512, 5));
  }
  CheckStaged(Down(Type::kMXFP4, 1184, 1));
  CheckStaged(Down(Type::kQ4_0, 4096, 2));
  CheckStaged(GateAndUp(Type::kQ8_0, 32, 32));
}

// With many slots, each has few blocks, so their warps take several turns.
TEST_F(ProductJobs, AWarpOfThatKernelTakesSeveralTurns) {
  for (Case of : {GateAndUp(Type::kQ5_0, 32, 32), Down(Type::kQ5_0, 32, 32)}) {
    of.outputs = of.then == kStore ? 3001 : 601;
    CheckStaged(of);
  }
}

// On an H100, a third of each block's warps have no room for such rows.
TEST_F(ProductJobs, WarpsOfThatKernelWithoutRoomTakeNoRows) {
  for (Case of : {GateAndUp(Type::kQ8_0, 6144, 32), Down(Type::kQ8_0, 6144, 32)}) {
    of.outputs = of.then == kStore ? 250 : 130;
    Check(of);
  }
}

TEST_F(ProductJobs, OtherWorkIsRoundedByAKernelOfItsOwn) {
  Case chosen_late = Down(Type::kQ8_0, 256, 3), shared_input = Down(Type::kQ8_0, 256, 4), added = shared_input;
  chosen_late.chosen_earlier = false;
  shared_input.rows_for_input = 4;
  added.then = kAdd;
  Case long_rows = Down(Type::kQ8_0, 24'576, 1), long_input = Down(Type::kQ8_0, 98'304, 1);
  long_rows.outputs = long_input.outputs = 4;
  for (const Case& of : {chosen_late, shared_input, added, long_rows, long_input, GateAndUp(Type::kQ8_0, 32, 33),
                         GateAndUp(Type::kF16, 45, 2)}) {
    EXPECT_TRUE(Check(of));
  }
}

TEST_F(ProductJobs, ACardThatHoldsNoChosenExpertWritesNothing) {
  for (Case of : {Down(Type::kQ8_0, 256, 2), Down(Type::kF16, 256, 2)}) {
    of.chosen = {-1, kHeld};
    EXPECT_FALSE(Check(of));
  }
}

TEST_F(ProductJobs, ABadExpertOrANanIsReported) {
  for (const Case& good : {GateAndUp(Type::kQ8_0, 256, 1), Down(Type::kQ8_0, 256, 1), Down(Type::kF16, 256, 1)}) {
    Case of = good;
    of.chosen = {kExperts - kFirstHeld};
    EXPECT_REFUSED(kKernelFault, gates::kBadIndex, Check(of));
    of = good;
    of.last_input = NAN;
    EXPECT_REFUSED(kKernelFault, gates::kNotFinite, Check(of));
  }
  EXPECT_REFUSED(kKernelFault, gates::kNotFinite, Check({.last_input = INFINITY}));
}

}  // namespace
}  // namespace engine::cuda
