// The predicted time of one decode step, from the bytes that a token reads on each device.
#pragma once

#include "engine/plan/placement.h"

namespace engine::plan {

// Measured on the machine. A rate that the plan does not need may be 0.
struct Rates {
  std::uint64_t card_bytes_per_s = 0;
  std::uint64_t host_bytes_per_s = 0;  // Of the CPU leg.
  std::uint64_t nvme_bytes_per_s = 0;
  std::uint64_t link_bytes_per_s = 0;
  std::uint64_t layer_overhead_ns = 0;
  std::uint64_t link_latency_ns = 0;   // One way.
  std::uint64_t step_overhead_ns = 0;  // Outside the layers: the embedding, and choosing from the logits.
  std::uint64_t exchange_ns = 0;      // In a layer whose experts are not all on the stage, the host waits for the card.
  std::uint64_t host_latency_ns = 0;  // Beyond its bytes, in a layer in which the CPU has any slot.
  std::uint64_t nvme_latency_ns = 0;  // The same for the drive.
};

// The terms follow one another, so the step is their sum.
struct StepTime {
  std::uint64_t compute_ns = 0;  // Each layer's dense part and its slowest device, and the output head.
  std::uint64_t overhead_ns = 0;
  std::uint64_t nvme_ns = 0;  // Nodes read at the same time, so this is each layer's busiest drive.
  std::uint64_t link_ns = 0;  // In each layer, a row out to each other node and a row back.

  std::uint64_t Total() const { return Sum({compute_ns, overhead_ns, nvme_ns, link_ns}); }
  bool operator==(const StepTime&) const = default;
};

// With a full `context`, and every expert as likely as any other. Refuses a rate of 0 that the plan needs.
StepTime PredictStep(const arch::Inventory& model, const Plan& plan, std::uint64_t context, const Rates& rates);

}  // namespace engine::plan
