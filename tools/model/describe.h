// The engine's results as records. The command line and the gates both emit them through these.
#pragma once

#include "engine/gguf/model_file.h"
#include "engine/parity/compare.h"
#include "engine/plan/step.h"
#include "records/engine_kinds.h"

namespace model {

inline records::GgufHeader Describe(const engine::gguf::ModelFile& file) {
  records::GgufHeader record{file.path(), file.architecture(), file.version()};
  record.keys = std::ssize(file.metadata().values);
  record.tensors = std::ssize(file.tensors());
  record.shards = std::ssize(file.shards());
  record.bytes_read = static_cast<std::int64_t>(file.bytes_read());
  for (const auto& shard : file.shards()) record.file_bytes += static_cast<std::int64_t>(shard.bytes);
  for (const auto& tensor : file.tensors()) {
    if (engine::FindTraits(tensor.type) == nullptr) record.unknown_tensors.push_back(tensor.name);
  }
  return record;
}

// A record's integers are signed.
inline std::int64_t Signed(std::uint64_t value) {
  if (value > INT64_MAX) engine::Refuse(engine::Fault::kOverflow, "overflow: {} does not fit a record", value);
  return static_cast<std::int64_t>(value);
}

inline records::Placement Describe(const engine::plan::Device& device) {
  records::Placement record{device.name,
                            Signed(device.node),
                            Signed(device.budget),
                            Signed(device.reserve),
                            Signed(device.dense),
                            Signed(device.kv),
                            Signed(device.arena),
                            Signed(device.scratch),
                            Signed(device.experts),
                            Signed(device.budget - device.Used()),
                            Signed(device.ExpertCount())};
  for (const engine::plan::ExpertRange& range : device.held) {
    record.first_expert.push_back(Signed(range.first));
    record.layer_experts.push_back(Signed(range.count));
  }
  for (const engine::Form form : engine::kForms) {
    if ((device.forms & engine::plan::Only(form)).any()) record.forms.emplace_back(engine::FormName(form));
  }
  return record;
}

inline records::StepPrediction Describe(const engine::plan::StepTime& step, std::uint64_t nodes) {
  return {Signed(nodes),        Signed(step.Total()), Signed(step.compute_ns), Signed(step.overhead_ns),
          Signed(step.nvme_ns), Signed(step.link_ns)};
}

inline records::Parity Describe(const engine::Comparison& result, const std::string& run, const std::string& reference,
                                const engine::Budget& budget) {
  const records::Verdict unmet = result.positions == 0 ? records::Verdict::kNotMeasured : records::Verdict::kFail;
  return {run,
          reference,
          std::string(budget.name),
          result.breach.empty() ? records::Verdict::kPass : unmet,
          result.breach,
          Signed(result.positions),
          Signed(result.broken),
          result.first_broken,
          result.max_difference,
          result.min_cosine,
          result.max_kl,
          Signed(result.slots),
          Signed(result.rerouted)};
}

}  // namespace model
