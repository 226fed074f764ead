// The base of tests that start single jobs on a card.
#pragma once

#include "engine/quant/decode.h"
#include "fixtures/refusal.h"
#include "fixtures/weights.h"
#include "gates/job_memory.h"
#include "gates/on_card.h"

namespace gates {

inline constexpr const char* kBadIndex = "in layer 0, a kernel met an index out of range";
inline constexpr const char* kNotFinite = "in layer 0, a kernel met a value that is not finite";

// Seeded weights, with the values that they stand for.
struct Matrix {
  Matrix(engine::Type of_type, std::uint32_t row_count, std::uint32_t column_count, std::mt19937_64& random)
      : type(of_type),
        rows(row_count),
        columns(column_count),
        row_bytes(engine::RowBytes(type, columns)),
        bytes(fixtures::RandomWeights(type, std::uint64_t{rows} * columns, -5, random, true)) {}

  engine::Floats Row(std::size_t row) const {
    engine::Floats values(columns);
    engine::DecodeRow(type, &bytes.at(row * row_bytes), values);
    return values;
  }

  engine::Type type;
  std::uint32_t rows, columns;
  std::size_t row_bytes;
  std::string bytes;
};

inline bool IsQuantized(engine::Type type) { return engine::Traits(type).block_values > 1; }

class OnJobs : public OnCard {
 protected:
  void SetUp() override {
    OnCard::SetUp();
    if (card_) buffer_ = card_->Allocate(JobMemory::kMostBytes);
  }

  JobMemory NewMemory() { return {*card_, buffer_}; }
  engine::Floats Random(std::size_t count, int log2_spread = 0) {
    return fixtures::RandomFloats(count, log2_spread, random_);
  }

  engine::cuda::Buffer buffer_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the tests are to repeat.
};

}  // namespace gates
