// The kinds that the engine's command line and gates emit.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

struct GgufHeader {
  static constexpr KindName kKind{"gguf_header", 1, "What the header of a GGUF model holds."};
  std::string file;
  std::string architecture;
  std::int64_t gguf_version = 0;
  std::int64_t keys = 0;
  std::int64_t tensors = 0;
  std::int64_t shards = 0;
  std::int64_t file_bytes = 0;
  std::int64_t bytes_read = 0;
  std::vector<std::string> unknown_tensors;

  FieldList Fields() {
    return {{"file", &file, "The file, or the first shard."},
            {"architecture", &architecture, "The architecture that it names; empty when it names none."},
            {"gguf_version", &gguf_version, "The format's version."},
            {"keys", &keys, "Metadata keys."},
            {"tensors", &tensors, "Tensors, over all shards."},
            {"shards", &shards, "Files that the model is made of."},
            {"file_bytes", &file_bytes, "Their size together."},
            {"bytes_read", &bytes_read, "Bytes read from them to learn this."},
            {"unknown_tensors", &unknown_tensors, "Names of the tensors whose type is unknown."}};
  }
};

struct Readback {
  static constexpr KindName kKind{"readback", 1, "Rows read back from a card into a destination full of NaN."};
  std::string card;
  std::string compute;
  std::string cuda_driver;
  std::int64_t rows = 0;
  std::int64_t width = 0;
  std::int64_t wrong_values = 0;

  FieldList Fields() {
    return {{"card", &card, "The card's name."},
            {"compute", &compute, "Its compute capability."},
            {"cuda_driver", &cuda_driver, "The CUDA version that its driver supports."},
            {"rows", &rows, "Rows read."},
            {"width", &width, "Floats in a row."},
            {"wrong_values", &wrong_values, "Values that differ from the card's."}};
  }
};

struct ExactCheck {
  static constexpr KindName kKind{"exact_check", 1, "Items that a gate compared exactly with what they should be."};
  std::string subject;
  std::string against;
  std::int64_t compared = 0;
  std::int64_t wrong = 0;

  FieldList Fields() {
    return {{"subject", &subject, "What the items are."},
            {"against", &against, "Where the right answers came from."},
            {"compared", &compared, "Items compared."},
            {"wrong", &wrong, "Items that differed."}};
  }
};

struct Placement {
  static constexpr KindName kKind{"placement", 1, "What a plan puts on one device."};
  std::string device;
  std::int64_t node = 0;
  std::int64_t budget_bytes = 0;
  std::int64_t reserve_bytes = 0;
  std::int64_t dense_bytes = 0;
  std::int64_t kv_bytes = 0;
  std::int64_t arena_bytes = 0;
  std::int64_t scratch_bytes = 0;
  std::int64_t expert_bytes = 0;
  std::int64_t free_bytes = 0;
  std::int64_t experts = 0;
  std::vector<std::int64_t> first_expert;
  std::vector<std::int64_t> layer_experts;
  std::vector<std::string> forms;

  FieldList Fields() {
    return {{"device", &device, "stage, tier N, host or nvme."},
            {"node", &node, "Its node, from 0."},
            {"budget_bytes", &budget_bytes, "What it may hold, and the sum of the seven figures that follow."},
            {"reserve_bytes", &reserve_bytes, "Held back for a card's driver."},
            {"dense_bytes", &dense_bytes, "Tensors other than routed experts."},
            {"kv_bytes", &kv_bytes, "The KV cache."},
            {"arena_bytes", &arena_bytes, "The activations of one batch."},
            {"scratch_bytes", &scratch_bytes, "The expert leg's buffers."},
            {"expert_bytes", &expert_bytes, "Routed experts."},
            {"free_bytes", &free_bytes, "What is left."},
            {"experts", &experts, "Experts held, over all layers."},
            {"first_expert", &first_expert, "For each layer, the number of the first expert held."},
            {"layer_experts", &layer_experts, "For each layer, how many are held from there."},
            {"forms", &forms, "The activation forms that the scratch pays for."}};
  }
};

struct Conservation {
  static constexpr KindName kKind{"conservation", 1,
                                  "What a card's expert leg allocated and computed, against its plan."};
  std::string load, device, card;
  bool shares_card = false;
  std::int64_t planned_bytes = 0, allocated_bytes = 0, owned_rows = 0, written_rows = 0;

  FieldList Fields() {
    return {{"load", &load, "The model and its placement."},
            {"device", &device, "stage or tier N."},
            {"card", &card, "The card's name."},
            {"shares_card", &shares_card, "Whether the tier was only a second stream and arena on the stage's card."},
            {"planned_bytes", &planned_bytes, "The plan's scratch and experts."},
            {"allocated_bytes", &allocated_bytes, "What the card's allocator counted."},
            {"owned_rows", &owned_rows, "Slots whose expert the device holds."},
            {"written_rows", &written_rows, "Rows that it wrote."}};
  }
};

struct StepRates {
  static constexpr KindName kKind{"step_rates", 1,
                                  "A machine's measured rates, from which a decode step is predicted."};
  double card_gb_per_s = 0;
  double host_gb_per_s = 0;
  double nvme_gb_per_s = 0;
  double link_gb_per_s = 0;
  std::int64_t layer_overhead_ns = 0;
  std::int64_t link_latency_ns = 0;
  std::int64_t step_overhead_ns = 0;
  std::int64_t exchange_ns = 0, host_latency_ns = 0, nvme_latency_ns = 0;
  std::string card, processor;

  FieldList Fields() {
    return {
        {"card_gb_per_s", &card_gb_per_s, "Weights that a card computes through, in 10^9 bytes a second."},
        {"host_gb_per_s", &host_gb_per_s, "The same for the CPU's expert leg; 0 if not measured.", kOptional},
        {"nvme_gb_per_s", &nvme_gb_per_s, "Cold reads of experts; 0 if not measured.", kOptional},
        {"link_gb_per_s", &link_gb_per_s, "The link between nodes; 0 if not measured.", kOptional},
        {"layer_overhead_ns", &layer_overhead_ns, "The fixed cost of one layer."},
        {"link_latency_ns", &link_latency_ns, "The link's delay, one way.", kOptional},
        {"step_overhead_ns", &step_overhead_ns, "The fixed cost of a step outside its layers.", kOptional},
        {"exchange_ns", &exchange_ns, "The further cost of a layer whose experts are not all on the stage.", kOptional},
        {"host_latency_ns", &host_latency_ns, "The fixed cost of a layer in which the CPU has work.", kOptional},
        {"nvme_latency_ns", &nvme_latency_ns, "The fixed cost of a layer that reads from NVMe.", kOptional},
        {"card", &card, "The card that they were measured on.", kOptional},
        {"processor", &processor, "And the processor.", kOptional}};
  }
};

struct StepPrediction {
  static constexpr KindName kKind{"step_prediction", 1, "The predicted time of one decode step under a plan."};
  std::int64_t nodes = 0;
  std::int64_t step_ns = 0;
  std::int64_t compute_ns = 0;
  std::int64_t overhead_ns = 0;
  std::int64_t nvme_ns = 0;
  std::int64_t link_ns = 0;

  FieldList Fields() {
    return {{"nodes", &nodes, "Nodes that share the experts."},
            {"step_ns", &step_ns, "The sum of the four terms."},
            {"compute_ns", &compute_ns, "Each layer's slowest device, and the output head."},
            {"overhead_ns", &overhead_ns, "The fixed costs of the layers and of the step."},
            {"nvme_ns", &nvme_ns, "Reading experts from NVMe."},
            {"link_ns", &link_ns, "Exchanges between nodes."}};
  }
};

struct Parity {
  static constexpr KindName kKind{"parity", 1, "Logits compared with a reference's, under a budget."};
  std::string run;
  std::string reference;
  std::string budget;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  std::int64_t positions = 0;
  std::int64_t broken = 0;
  std::int64_t first_broken = 0;
  double max_difference = 0;
  double min_cosine = 0;
  double max_kl = 0;
  std::int64_t slots = 0;
  std::int64_t rerouted = 0;

  FieldList Fields() {
    return {{"run", &run, "The logits under test."},
            {"reference", &reference, "The reference."},
            {"budget", &budget, "The budget's name."},
            {"verdict", &verdict, "Whether they are within it."},
            {"reason", &reason, "Why not; empty for a pass."},
            {"positions", &positions, "Rows compared."},
            {"broken", &broken, "Rows outside the budget."},
            {"first_broken", &first_broken, "The first of those, from 0; -1 when there is none."},
            {"max_difference", &max_difference, "The largest absolute difference; null if no row could be measured."},
            {"min_cosine", &min_cosine, "The lowest cosine of a row, or null."},
            {"max_kl", &max_kl, "The largest KL divergence of a row from the reference's, in nats, or null."},
            {"slots", &slots, "Expert choices compared; 0 when the routing was not."},
            {"rerouted", &rerouted, "Those that the router made otherwise."}};
  }
};

inline std::vector<Kind> EngineKinds() {
  return KindsOf<GgufHeader, Readback, ExactCheck, Placement, Conservation, StepRates, StepPrediction, Parity>();
}

}  // namespace records
