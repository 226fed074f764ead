// A card that holds only experts. A thread of its own serves it, and all work goes there and back over a link.
#pragma once

#include <functional>
#include <thread>

#include "engine/link/link.h"
#include "engine/spread/leg.h"

namespace engine::spread {

struct LinkOptions {
  std::size_t tokens = 32;  // The most in one exchange, which bounds the wires.
  std::chrono::milliseconds patience{10'000};
  // Called for the wire to the tier, then for the one back. Each starts at generation 0.
  std::function<std::unique_ptr<Wire>(std::size_t capacity)> make_wire = [](std::size_t capacity) {
    return std::make_unique<MemoryWire>(capacity, 0);
  };
};

class Tier {
 public:
  // Allocates, as a Leg does. Nothing else may use `card` while work is under way.
  Tier(cuda::Card& card, const Experts& experts, const Share& share, std::size_t batch, const LinkOptions& link);

  void Load(cuda::Ring& ring) const { leg_.Load(ring); }

  // Sends the first tokens, so that the caller may do its own part meanwhile.
  void Begin(const Work& work);

  // Exchanges the rest, and returns how many rows it has filled. After any error, its own or the card's, the link is
  // broken for good.
  std::size_t Finish(const Work& work);

 private:
  // What one end knows of the exchange that is under way. It is kept for the next, so that a token allocates nothing.
  struct Exchange {
    std::vector<std::size_t> own_slots;
    std::vector<std::uint32_t> request, reply;
  };

  Work Chunk(const Work& work, std::size_t first_token) const;
  void FindOwnSlots(const Work& work, std::vector<std::size_t>& slots) const;
  void Send(const Work& chunk);
  void Receive(std::span<std::uint32_t> reply);

  // These two run on the tier's thread.
  void Serve(const std::stop_token& stop);
  void Answer(Exchange& exchange);

  cuda::Card& card_;
  const Share share_;
  const std::size_t hidden_, used_, chunk_tokens_;
  const std::chrono::milliseconds patience_;
  Leg leg_;
  cuda::HostBytes request_, rows_;
  std::unique_ptr<Wire> to_tier_, to_stage_;
  LinkEnd stage_end_;
  Exchange sent_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;  // Set after `failure_`.
  std::jthread thread_;               // Last, so that it stops first.
};

}  // namespace engine::spread
