// A model that the engine can run: its sizes, and its weights bound and checked.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "engine/gguf/model_file.h"

namespace engine::arch {

// What sets one architecture apart from the others.
struct Architecture {
  std::string_view name;
  bool head_norms;      // Each head's query and key are normalised.
  bool rotates_halves;  // Rope pairs value i with i + n/2, not with its neighbour.
};
inline constexpr std::array<Architecture, 3> kArchitectures = {
    {{"llama", false, false}, {"qwen3", true, true}, {"qwen3moe", true, true}}};

// Weights in the file's mapping. An expert tensor is several of these, back to back.
struct Matrix {
  Type type = Type::kF32;
  const char* data = nullptr;
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::size_t row_bytes = 0;

  std::size_t Bytes() const { return rows * row_bytes; }
  const char* Row(std::size_t row) const { return data + row * row_bytes; }
  Matrix OfExpert(std::size_t expert) const { return {type, Row(expert * rows), columns, rows, row_bytes}; }
};

struct FeedForward {
  Matrix gate;  // [hidden, width]
  Matrix up;    // [hidden, width]
  Matrix down;  // [width, hidden]

  static constexpr std::array kMatrices = {&FeedForward::gate, &FeedForward::up, &FeedForward::down};

  std::uint64_t Bytes() const { return gate.Bytes() + up.Bytes() + down.Bytes(); }
  FeedForward OfExpert(std::size_t expert) const {
    return {gate.OfExpert(expert), up.OfExpert(expert), down.OfExpert(expert)};
  }
};

struct Layer {
  std::vector<float> attention_norm;  // [hidden]
  Matrix query;                       // [hidden, heads * head_length]
  Matrix key;                         // [hidden, kv_heads * head_length]
  Matrix value;                       // [hidden, kv_heads * head_length]
  std::vector<float> query_norm;      // [head_length], or empty
  std::vector<float> key_norm;        // [head_length], or empty
  Matrix attention_output;            // [heads * head_length, hidden]
  std::vector<float> ffn_norm;        // [hidden]
  Matrix router;                      // [hidden, experts], when there are experts
  FeedForward ffn;                    // The dense one, or expert 0.
};

struct Model {
  // Refuses by name an unknown architecture, a missing key or tensor, a wrong shape, a type that cannot be decoded, and
  // any tensor or rope scaling that the forward pass would leave out.
  explicit Model(const gguf::ModelFile& file);

  Architecture architecture;
  gguf::TensorData data;
  std::size_t context = 0;
  std::size_t hidden = 0;
  std::size_t heads = 0;
  std::size_t kv_heads = 0;
  std::size_t head_length = 0;
  std::size_t experts = 0;  // 0 in a dense model.
  std::size_t experts_used = 0;
  float norm_epsilon = 0;
  std::vector<double> rope_frequencies;  // Radians a position, for each rotated pair.

  Matrix embedding;  // [hidden, vocabulary]
  std::vector<Layer> layers;
  std::vector<float> output_norm;  // [hidden]
  Matrix output;                   // [hidden, vocabulary]
};

}  // namespace engine::arch
