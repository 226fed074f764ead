#include <algorithm>
#include <numeric>

#include "engine/quant/avx2.h"
#include "engine/run/backend.h"
#include "engine/run/workers.h"

namespace engine {
namespace {

class Cpu : public Backend {
 public:
  Cpu(std::size_t threads, Kernels kernels) : Backend(kernels), workers_(threads) {}

  void ForEach(std::size_t count, const std::function<void(std::size_t)>& job) override {
    workers_.ForEach(count, job);
  }

  float Dot(const float* a, const float* b, std::size_t length) const override {
    if (kernels_ == Kernels::kAvx2) return avx2::Dot(a, b, length);
    // Separate running sums, which the compiler may keep in vector registers without reordering anything.
    constexpr std::size_t kLanes = 16;
    std::array<float, kLanes> sums{};
    std::size_t i = 0;
    for (; i + kLanes <= length; i += kLanes) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
    }
    float total = 0;
    for (; i < length; ++i) total += a[i] * b[i];
    return std::accumulate(sums.begin(), sums.end(), total);
  }

  Floats ExpertLeg(std::span<const arch::FeedForward> experts, std::span<const float> x,
                   std::span<const std::int32_t> chosen) override {
    using Ffn = arch::FeedForward;
    const Ffn& any = experts.front();
    const std::vector<Int8Row> for_gate = Quantized(any.gate, x);
    const bool same_form = FormOf(any.up.type) == FormOf(any.gate.type);
    const Floats inner = SwiGlu(MultiplySlots(experts, &Ffn::gate, for_gate, chosen),
                                MultiplySlots(experts, &Ffn::up, same_form ? for_gate : Quantized(any.up, x), chosen));
    return MultiplySlots(experts, &Ffn::down, Quantized(any.down, inner), chosen);
  }

 private:
  // The rows of `x` in the form that `weights` need.
  std::vector<Int8Row> Quantized(const arch::Matrix& weights, std::span<const float> x) {
    std::vector<Int8Row> rows(x.size() / weights.columns);
    ForEach(rows.size(), [&](std::size_t i) {
      rows[i] = Int8Row(FormOf(weights.type), x.subspan(i * weights.columns, weights.columns));
    });
    return rows;
  }

  // `inputs` holds a row for each token or for each slot. Slots go by expert, so that its weights are read once.
  Floats MultiplySlots(std::span<const arch::FeedForward> experts, arch::Matrix arch::FeedForward::* which,
                       const std::vector<Int8Row>& inputs, std::span<const std::int32_t> chosen) {
    const arch::Matrix& weights = experts.front().*which;
    std::vector<std::vector<std::size_t>> groups(std::ranges::max(chosen) + 1);
    for (std::size_t slot = 0; slot < chosen.size(); ++slot) groups[chosen[slot]].push_back(slot);
    std::erase_if(groups, [](const std::vector<std::size_t>& slots) { return slots.empty(); });
    const std::size_t slots_for_input = chosen.size() / inputs.size();
    Floats out(chosen.size() * weights.rows);
    ForEachPiece(groups.size(), weights.rows, [&](std::size_t group, std::size_t first, std::size_t count) {
      for (const std::size_t slot : groups[group]) {
        MultiplyInt8(kernels_, weights.type, (experts[chosen[slot]].*which).Row(first), inputs[slot / slots_for_input],
                     std::span(out).subspan(slot * weights.rows + first, count));
      }
    });
    return out;
  }

  Workers workers_;
};

}  // namespace

std::unique_ptr<Backend> CpuBackend(std::size_t threads, Kernels kernels) {
  return std::make_unique<Cpu>(threads, kernels);
}

}  // namespace engine
