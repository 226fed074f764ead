#include "engine/plan/step.h"

#include <algorithm>

namespace engine::plan {
namespace {

constexpr std::uint64_t kNsInSecond = 1'000'000'000;

// value * numerator / denominator, rounded down, with no overflow in between.
std::uint64_t Scaled(std::uint64_t value, std::uint64_t numerator, std::uint64_t denominator) {
  const __uint128_t scaled = __uint128_t{value} * numerator / denominator;
  if (scaled > UINT64_MAX) Refuse(Fault::kOverflow, "overflow in {} x {} / {}", value, numerator, denominator);
  return static_cast<std::uint64_t>(scaled);
}

std::uint64_t Time(std::uint64_t bytes, std::uint64_t bytes_per_s, const char* what) {
  if (bytes == 0) return 0;
  if (bytes_per_s == 0) Refuse(Fault::kMissing, "the plan needs the {} rate, which was not measured", what);
  return Scaled(bytes, kNsInSecond, bytes_per_s);
}

// The time that a token is expected to spend on a device with `held` of a layer's experts.
class ExpertsTime {
 public:
  ExpertsTime(const arch::Inventory& model, const arch::LayerInventory& layer)
      : layer_(layer), used_(model.experts_used) {}

  std::uint64_t On(std::uint64_t held, std::uint64_t bytes_per_s, std::uint64_t latency_ns, const char* what) const {
    if (held == 0) return 0;
    const std::uint64_t bytes = Scaled(layer_.expert_bytes, Product({used_, held}), layer_.experts);
    return Sum({Time(bytes, bytes_per_s, what), ExpectedLatency(held, latency_ns)});
  }

 private:
  // A token that chooses none of the device's experts does not pay it.
  std::uint64_t ExpectedLatency(std::uint64_t held, std::uint64_t latency_ns) const {
    const std::uint64_t others = layer_.experts - held;
    if (others < used_) return latency_ns;
    std::uint64_t spared = latency_ns;
    for (std::uint64_t slot = 0; slot < used_; ++slot) spared = Scaled(spared, others - slot, layer_.experts - slot);
    return latency_ns - spared;
  }

  const arch::LayerInventory& layer_;
  std::uint64_t used_;
};

// The devices work on a layer's experts at the same time, once the stage has chosen them.
void AddExperts(const arch::Inventory& model, std::size_t index, const Plan& plan, const Rates& rates, StepTime& step) {
  const ExpertsTime time(model, model.layers[index]);
  const std::uint64_t other_nodes = plan.back().node;
  std::uint64_t most_on_card = 0, most_on_drive = 0;
  std::vector<std::uint64_t> on_cpu(other_nodes + 1);  // It computes NVMe's experts too, once they are read.
  for (const Device& device : plan) {
    const std::uint64_t held = device.Held(index).count;
    if (device.role == Role::kNvme) most_on_drive = std::max(most_on_drive, held);
    if (device.role == Role::kHost || device.role == Role::kNvme) {
      on_cpu[device.node] += held;
    } else {
      most_on_card = std::max(most_on_card, held);
    }
  }
  const std::uint64_t card = time.On(most_on_card, rates.card_bytes_per_s, 0, "card");
  const std::uint64_t cpu = time.On(std::ranges::max(on_cpu), rates.host_bytes_per_s, rates.host_latency_ns, "host");
  step.compute_ns = Sum({step.compute_ns, std::max(card, cpu)});
  step.nvme_ns = Sum({step.nvme_ns, time.On(most_on_drive, rates.nvme_bytes_per_s, rates.nvme_latency_ns, "NVMe")});
  if (plan.front().Held(index).count != model.layers[index].experts)
    step.overhead_ns = Sum({step.overhead_ns, rates.exchange_ns});
  if (other_nodes == 0) return;
  const std::uint64_t rows = Time(Product({other_nodes, model.hidden, sizeof(float)}), rates.link_bytes_per_s, "link");
  step.link_ns = Sum({step.link_ns, Product({2, Sum({rows, rates.link_latency_ns})})});
}

}  // namespace

StepTime PredictStep(const arch::Inventory& model, const Plan& plan, std::uint64_t context, const Rates& rates) {
  StepTime step{Time(model.head_bytes, rates.card_bytes_per_s, "card"),
                Sum({Product({model.layers.size(), rates.layer_overhead_ns}), rates.step_overhead_ns})};
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    const arch::LayerInventory& layer = model.layers[index];
    const std::uint64_t dense_bytes = Sum({layer.dense_bytes, KvBytes(layer, context)});
    step.compute_ns = Sum({step.compute_ns, Time(dense_bytes, rates.card_bytes_per_s, "card")});
    if (layer.experts != 0) AddExperts(model, index, plan, rates, step);
  }
  return step;
}

}  // namespace engine::plan
