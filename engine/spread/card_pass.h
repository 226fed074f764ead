// The forward pass on a stage card, with the experts wherever a plan puts them.
#pragma once

#include "engine/run/pass.h"
#include "engine/spread/mixture.h"

namespace engine::spread {

// One for the stage and each tier. Past the last visible card they go round again, each with a stream of its own.
Cards OpenCards(std::size_t count, bool fenced = false);

class CardPass : public Pass {
 public:
  // Plans, allocates on every card, and only then loads. The model must outlive the pass.
  CardPass(const arch::Model& model, const arch::Inventory& inventory, const plan::Request& request, Cards cards,
           const Options& options = {});

  std::size_t batch() const override { return request_.batch; }
  std::size_t context() const override { return request_.context; }

  // Fault::kKernelFault names the layer of a NaN. After any error, every later call gives the same one.
  void Run(const Batch& batch) override;

  const plan::Plan& plan() const { return plan_; }
  const Cards& cards() const { return cards_; }
  const Mixture& mixture() const { return mixture_.value(); }  // Of a model with experts.

 private:
  struct Layer {
    const float *attention_norm = nullptr, *query_norm = nullptr, *key_norm = nullptr, *ffn_norm = nullptr;
    cuda::Weights query, key, value, attention_output, router, gate, up, down;
    cuda::Buffer keys, values;
    cuda::Replay one_token, one_forced_token;  // Recorded when they are first needed.
  };

  // The activations of one batch.
  struct Arena {
    cuda::Buffer residual, attention_input, ffn_input, queries, attended, gate, inner, scores, logits;

    // The first token's position borrows a word of the logits, which are written only after the last layer.
    std::uint32_t* position() const { return logits.As<std::uint32_t>(); }
  };

  void AllocateDense();
  void AllocateActivations(const arch::Inventory& inventory);
  void Load(std::size_t threads);

  void Forward(const Batch& batch);
  void RunLayer(std::size_t index, std::uint32_t tokens, bool forced);
  void Attend(std::size_t index, std::uint32_t tokens);
  void FeedForward(std::size_t index, std::uint32_t tokens);
  void Route(std::size_t index, std::uint32_t tokens, bool forced);
  void Normalise(std::size_t layer, const float* x, const float* gains, const cuda::Buffer& out, std::uint32_t tokens);

  const arch::Model& model_;
  const plan::Request request_;
  const plan::Plan plan_;
  const Cards cards_;
  cuda::Card& card_;

  Pack dense_;
  cuda::Weights embedding_, output_;
  const float* output_norm_ = nullptr;
  std::vector<Layer> layers_;
  Arena arena_;
  cuda::RopeJob rope_;
  cuda::HostBytes tokens_, forced_, routing_;  // Kernels read and write these where they are.
  std::optional<Mixture> mixture_;
  std::exception_ptr failure_;
};

}  // namespace engine::spread
