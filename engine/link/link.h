// The link over which a stage and a tier take turns to hand each other a span of words.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace engine {

// One direction of a link: words that one side writes and the other reads, and a generation that says when.
class Wire {
 public:
  virtual ~Wire() = default;
  virtual std::size_t capacity() const = 0;
  virtual void Put(std::size_t offset, std::span<const std::uint32_t> words) = 0;
  virtual void Get(std::size_t offset, std::span<std::uint32_t> words) const = 0;
  // Whoever sees the new generation also sees every earlier Put.
  virtual void Publish(std::uint32_t generation) = 0;
  virtual std::uint32_t Generation() const = 0;
};

// A wire in memory that two threads share.
class MemoryWire : public Wire {
 public:
  MemoryWire(std::size_t capacity, std::uint32_t generation) : words_(capacity), generation_(generation) {}
  std::size_t capacity() const override { return words_.size(); }
  void Put(std::size_t offset, std::span<const std::uint32_t> words) override;
  void Get(std::size_t offset, std::span<std::uint32_t> words) const override;
  void Publish(std::uint32_t generation) override { generation_.store(generation, std::memory_order_release); }
  std::uint32_t Generation() const override { return generation_.load(std::memory_order_acquire); }

 private:
  std::vector<std::uint32_t> words_;
  std::atomic<std::uint32_t> generation_;
};

// One end of a link, for one thread. The stage sends first, and the ends then alternate, so neither ever writes words
// that the other is reading. Once an end has refused with Fault::kLinkBroken, it refuses everything for the same
// reason.
class LinkEnd {
 public:
  enum class Side { kStage, kTier };

  // Both wires start at `generation`. A wire carries one word fewer than its capacity.
  LinkEnd(Side side, Wire& out, const Wire& in, std::uint32_t generation)
      : out_(out), in_(in), sent_(generation), received_(generation), may_send_(side == Side::kStage) {}

  void Send(std::span<const std::uint32_t> payload);

  // False, with `payload` untouched, while the generation repeats. A step of 1 fills `payload`, which must be as long
  // as what was sent. Any other step breaks the link.
  bool TryReceive(std::span<std::uint32_t> payload);

  // The same for a payload of any length.
  bool TryReceiveAny(std::vector<std::uint32_t>& payload);

  // Waits for a payload. A silence longer than `patience` breaks the link.
  void Receive(std::span<std::uint32_t> payload, std::chrono::milliseconds patience);

 private:
  [[noreturn]] void Break(std::string reason);

  Wire& out_;
  const Wire& in_;
  std::uint32_t sent_;
  std::uint32_t received_;
  bool may_send_;
  std::string broken_;
};

}  // namespace engine
