// One layer's experts at work on every device of a plan at once.
#pragma once

#include "engine/run/workers.h"
#include "engine/spread/host_leg.h"
#include "engine/spread/tier.h"

namespace engine::spread {

// The stage's, then one for each tier.
using Cards = std::vector<std::shared_ptr<cuda::Card>>;

struct Options {
  std::size_t threads = AvailableThreads();
  LinkOptions link;
};

class Mixture {
 public:
  // Allocates on the cards. `plan` is one node's. It and the model must outlive the mixture.
  Mixture(const arch::Model& model, const plan::Plan& plan, const Cards& cards, std::size_t batch, Options options);

  // Brings each device's experts to it. There is a ring for each card.
  void Load(std::span<const std::unique_ptr<cuda::Ring>> rings);

  // The layer's input and its slots' experts go into this leg's buffers.
  const Leg& stage() const { return *stage_; }

  // A layer's tokens, whose experts' rows are weighted by `scores` and added to `residual`. Both are on the stage.
  struct Tokens {
    std::size_t layer = 0, count = 0;
    const float* scores = nullptr;
    float* residual = nullptr;
  };

  // Starts what the stage can do without the host, which is all of it if it holds the whole layer. A card may record
  // this.
  void Start(const Tokens& tokens);

  // Has the other devices do their parts, and starts the rest. Call it each time that the first part has been started.
  void Continue(const Tokens& tokens);

  std::uint64_t host_bytes() const { return host_->bytes(); }

  // For each device of the plan, the rows that it has computed.
  const std::vector<std::uint64_t>& rows() const { return rows_; }

 private:
  bool AllOnStage(std::size_t layer) const { return stage_->slots(layer).count == model_.experts; }
  Work OnHost(const Tokens& tokens) const;
  void StartMix(const Tokens& tokens);
  std::size_t RunOthers(const Work& work);

  const arch::Model& model_;
  const plan::Plan& plan_;
  const Options options_;
  cuda::Card& card_;
  std::optional<Leg> stage_;
  std::deque<Tier> tiers_;
  std::optional<HostLeg> host_;
  cuda::HostBytes x_, chosen_, other_rows_;
  std::vector<std::uint64_t> rows_;
};

}  // namespace engine::spread
