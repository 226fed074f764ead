// What the probes of a card share.
#pragma once

#include "engine/array.h"
#include "engine/parity/budget.h"
#include "engine/run/backend.h"
#include "engine/spread/leg.h"
#include "probes/probe.h"

namespace probes {

// The card that a --card flag names.
std::unique_ptr<engine::cuda::Card> OpenCard(const std::string& index);

template <class R>
R& Described(R& result, const engine::cuda::Card& card, const std::string& arm, std::uint64_t bytes) {
  result.arm = arm;
  result.bytes = static_cast<std::int64_t>(bytes);
  result.card = card.Info().name;
  return result;
}

// One token through each layer in turn. It uses the layer's first experts, and only those are loaded. The jobs are
// recorded, as a decode step's are.
class TimedLeg {
 public:
  // `host` works out the rows that the last layer should give.
  TimedLeg(engine::cuda::Card& card, const engine::spread::Experts& experts, const engine::Floats& x,
           engine::Backend& host);

  // The arm's steps, for a sample of `rounds` times through the layers.
  template <class R>
  void AddTo(Probe& probe, R& result, const std::string& arm, std::uint64_t rounds, const engine::Budget& budget) {
    probe.Add(
        Described(result, card_, arm, rounds * round_bytes_), [this] { card_.Fill(leg_.rows(), 0xFF); },
        [this, rounds] { Run(rounds); }, [this, &budget] { return Check(budget); });
  }

 private:
  void Run(std::uint64_t rounds);
  std::string Check(const engine::Budget& budget);

  engine::cuda::Card& card_;
  std::size_t layers_;
  std::uint64_t round_bytes_ = 0;
  engine::spread::Leg leg_;
  engine::cuda::Replay round_;
  engine::Array<float> wanted_;
};

}  // namespace probes
