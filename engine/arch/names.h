// How GGUF files spell the keys and tensors of a model. No string here is spelled outside this folder.
#pragma once

#include <cstdint>
#include <string>

namespace engine::arch {

// Each follows the architecture's name.
namespace key {
inline constexpr const char* kLayers = ".block_count";
inline constexpr const char* kDraftLayers = ".nextn_predict_layers";
inline constexpr const char* kContext = ".context_length";
inline constexpr const char* kHidden = ".embedding_length";
inline constexpr const char* kHeads = ".attention.head_count";
inline constexpr const char* kKvHeads = ".attention.head_count_kv";
inline constexpr const char* kKeyLength = ".attention.key_length";
inline constexpr const char* kValueLength = ".attention.value_length";
inline constexpr const char* kLatentKeyLength = ".attention.key_length_mla";
inline constexpr const char* kNormEpsilon = ".attention.layer_norm_rms_epsilon";
inline constexpr const char* kDenseWidth = ".feed_forward_length";
inline constexpr const char* kExpertWidth = ".expert_feed_forward_length";
inline constexpr const char* kExperts = ".expert_count";
inline constexpr const char* kExpertsUsed = ".expert_used_count";
inline constexpr const char* kRopeBase = ".rope.freq_base";
inline constexpr const char* kRopeLength = ".rope.dimension_count";
inline constexpr const char* kRopeScaling = ".rope.scaling.type";
inline constexpr const char* kRopeFactor = ".rope.scaling.factor";
inline constexpr const char* kOldRopeFactor = ".rope.scale_linear";
}  // namespace key

namespace tensor {
inline constexpr const char* kEmbedding = "token_embd.weight";
inline constexpr const char* kOutputNorm = "output_norm.weight";
inline constexpr const char* kOutput = "output.weight";
inline constexpr const char* kRopeDivisors = "rope_freqs.weight";

// Each of the others follows its layer's prefix.
inline constexpr const char* kLayerPrefix = "blk.";
inline constexpr const char* kAttentionNorm = "attn_norm.weight";
inline constexpr const char* kQuery = "attn_q.weight";
inline constexpr const char* kKey = "attn_k.weight";
inline constexpr const char* kValue = "attn_v.weight";
inline constexpr const char* kQueryNorm = "attn_q_norm.weight";
inline constexpr const char* kKeyNorm = "attn_k_norm.weight";
inline constexpr const char* kAttentionOutput = "attn_output.weight";
inline constexpr const char* kFfnNorm = "ffn_norm.weight";
inline constexpr const char* kGate = "ffn_gate.weight";
inline constexpr const char* kUp = "ffn_up.weight";
inline constexpr const char* kDown = "ffn_down.weight";
inline constexpr const char* kRouter = "ffn_gate_inp.weight";
inline constexpr const char* kExpertGate = "ffn_gate_exps.weight";
inline constexpr const char* kExpertUp = "ffn_up_exps.weight";
inline constexpr const char* kExpertDown = "ffn_down_exps.weight";
inline constexpr const char* kExpertGateUp = "ffn_gate_up_exps.weight";  // The first two, merged.

// Whatever else a file holds for its routed experts (biases, scales) starts and goes on like this.
inline constexpr const char* kFfnPrefix = "ffn_";
inline constexpr const char* kExpertMark = "_exps.";
inline constexpr const char* kNormOfExperts = "ffn_norm_exps.weight";  // So does this, which they all share.

inline std::string InLayer(std::uint64_t layer, const std::string& name) {
  return kLayerPrefix + std::to_string(layer) + "." + name;
}
}  // namespace tensor

}  // namespace engine::arch
