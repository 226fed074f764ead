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

// The bytes of experts that a token is expected to read from `device` in one layer.
std::uint64_t ExpertReads(const arch::Inventory& model, std::size_t index, const Device& device) {
  const arch::LayerInventory& layer = model.layers[index];
  const std::uint64_t held = device.Held(index).count;
  return held == 0 ? 0 : Scaled(layer.expert_bytes, Product({model.experts_used, held}), layer.experts);
}

}  // namespace

StepTime PredictStep(const arch::Inventory& model, const Plan& plan, std::uint64_t context, const Rates& rates) {
  const std::uint64_t other_nodes = plan.back().node;
  StepTime step{Time(model.head_bytes, rates.card_bytes_per_s, "card"),
                Sum({Product({model.layers.size(), rates.layer_overhead_ns}), rates.step_overhead_ns})};
  std::uint64_t nvme_bytes = 0;
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    const arch::LayerInventory& layer = model.layers[index];
    std::uint64_t slowest = 0;
    std::uint64_t busiest_drive = 0;
    // The CPU leg computes NVMe's experts too, once they are read.
    std::vector<std::uint64_t> cpu_bytes(other_nodes + 1);
    for (const Device& device : plan) {
      std::uint64_t bytes = ExpertReads(model, index, device);
      if (device.role == Role::kStage) bytes = Sum({bytes, layer.dense_bytes, KvBytes(layer, context)});
      if (device.role == Role::kNvme) busiest_drive = std::max(busiest_drive, bytes);
      if (device.role == Role::kHost || device.role == Role::kNvme) {
        cpu_bytes[device.node] = Sum({cpu_bytes[device.node], bytes});
      } else {
        slowest = std::max(slowest, Time(bytes, rates.card_bytes_per_s, "card"));
      }
    }
    slowest = std::max(slowest, Time(std::ranges::max(cpu_bytes), rates.host_bytes_per_s, "host"));
    step.compute_ns = Sum({step.compute_ns, slowest});
    nvme_bytes = Sum({nvme_bytes, busiest_drive});
    if (other_nodes == 0 || layer.experts == 0) continue;
    const std::uint64_t rows =
        Time(Product({other_nodes, model.hidden, sizeof(float)}), rates.link_bytes_per_s, "link");
    step.link_ns = Sum({step.link_ns, Product({2, Sum({rows, rates.link_latency_ns})})});
  }
  step.nvme_ns = Time(nvme_bytes, rates.nvme_bytes_per_s, "NVMe");
  return step;
}

}  // namespace engine::plan
