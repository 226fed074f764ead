#include "engine/run/backend.h"

#include <algorithm>
#include <cmath>

#include "engine/quant/decode.h"

namespace engine {
namespace {

// The rows of weights in one piece of work: enough to pay for handing it out, and few enough to stay in cache.
constexpr std::size_t kRowsInPiece = 64;

}  // namespace

Floats SwiGlu(Floats gate, const Floats& up) {
  for (std::size_t i = 0; i < gate.size(); ++i) gate[i] = gate[i] / (1 + std::exp(-gate[i])) * up[i];
  return gate;
}

void Backend::ForEachPiece(std::size_t matrices, std::size_t rows,
                           const std::function<void(std::size_t, std::size_t, std::size_t)>& job) {
  const std::size_t pieces = DivideUp(rows, kRowsInPiece);
  ForEach(matrices * pieces, [&](std::size_t item) {
    const std::size_t first = item % pieces * kRowsInPiece;
    job(item / pieces, first, std::min(kRowsInPiece, rows - first));
  });
}

Floats Backend::Multiply(const arch::Matrix& weights, std::span<const float> x) {
  const std::size_t tokens = x.size() / weights.columns;
  Floats out(tokens * weights.rows);
  ForEachPiece(1, weights.rows, [&](std::size_t, std::size_t first, std::size_t count) {
    Floats decoded(weights.columns);
    for (std::size_t row = first; row < first + count; ++row) {
      DecodeRow(weights.type, weights.Row(row), decoded, kernels_);
      for (std::size_t token = 0; token < tokens; ++token) {
        out[token * weights.rows + row] = Dot(decoded.data(), &x[token * weights.columns], weights.columns);
      }
    }
  });
  return out;
}

Floats Backend::ExpertLeg(const arch::FeedForward& first, std::span<const float> x,
                          std::span<const std::int32_t> chosen) {
  std::vector<arch::FeedForward> experts(std::ranges::max(chosen) + 1);
  for (std::size_t i = 0; i < experts.size(); ++i) experts[i] = first.OfExpert(i);
  return ExpertLeg(experts, x, chosen);
}

Floats Backend::FeedForward(const arch::FeedForward& ffn, std::span<const float> x) {
  return Multiply(ffn.down, SwiGlu(Multiply(ffn.gate, x), Multiply(ffn.up, x)));
}

}  // namespace engine
