// A reference set: a folder with a manifest, and the tensors that another engine dumped from one run of one model.
#pragma once

#include <optional>

#include "engine/array.h"
#include "engine/gguf/model_file.h"
#include "engine/parity/compare.h"
#include "engine/run/pass.h"

namespace engine {

struct ReferenceSet {
  std::string engine;                          // What made it.
  std::optional<std::uint64_t> draft_layer;    // Set when the logits are those of the model's draft layer.
  Array<std::int32_t> tokens;                  // [positions]
  Array<float> logits;                         // [positions, vocabulary]
  std::optional<Array<std::int32_t>> routing;  // [positions, layers, experts used]; a model with experts must have it.
};

// The SHA-256 of each shard, as sha256sum prints it.
std::vector<std::string> ShardHashes(const gguf::ModelFile& model);

// Refuses a set as unfinished, stale (of another model), foreign (of another architecture) or malformed.
ReferenceSet ReadReferenceSet(const std::string& folder, const gguf::ModelFile& model);

// Runs the set's tokens with its routing forced, and compares the logits, and separately the router's own choices.
Comparison CheckAgainst(const ReferenceSet& set, const arch::Model& model, Pass& pass, const Budget& budget);

}  // namespace engine
