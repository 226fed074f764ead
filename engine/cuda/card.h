// A card, its buffers and the copies to and from them. No CUDA type shows here, so any unit may include it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "engine/checked.h"

namespace engine::cuda {

struct CardInfo {
  std::string name;
  std::string compute;      // "9.0"
  std::string cuda_driver;  // The CUDA version that the driver supports, "13.0".
  std::string uuid;         // As nvidia-smi spells it.
};

// Memory on a card, freed with its last copy.
class Buffer {
 public:
  Buffer(std::shared_ptr<void> memory, std::uint64_t bytes) : memory_(std::move(memory)), bytes_(bytes) {}

  std::uint64_t bytes() const { return bytes_; }

  // The card's address of a range. Refuses a range that leaves the buffer.
  void* At(std::uint64_t offset, std::uint64_t bytes) const {
    if (Sum({offset, bytes}) > bytes_) {
      Refuse(Fault::kOutOfRange, "{} bytes at {} leave a card buffer of {}", bytes, offset, bytes_);
    }
    return static_cast<char*>(memory_.get()) + offset;
  }

 private:
  std::shared_ptr<void> memory_;
  std::uint64_t bytes_;
};

// Host memory that the card can reach by itself, for as long as a copy of this lives.
struct HostBytes {
  std::shared_ptr<void> memory;
  std::uint64_t bytes = 0;
  std::span<std::byte> span() const { return {static_cast<std::byte*>(memory.get()), bytes}; }
};

// Uploads from pageable or mapped memory through pinned buffers that several threads fill.
class Ring {
 public:
  virtual ~Ring() = default;
  // Returns when the bytes are on the card. It does not wait for the card's own stream.
  virtual void Upload(std::span<const std::byte> source, const Buffer& target) = 0;
};

// Rows of floats in a buffer that holds them back to back.
struct Rows {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::uint64_t width = 0;
};

// One stream on one card. Calls take effect in order, and a failed CUDA call is an Error that names it.
class Card {
 public:
  virtual ~Card() = default;
  virtual CardInfo Info() const = 0;
  virtual Buffer Allocate(std::uint64_t bytes) = 0;

  virtual HostBytes AllocatePinned(std::uint64_t bytes) = 0;
  virtual HostBytes Register(std::span<std::byte> memory) = 0;  // Pins it where it is.
  virtual std::unique_ptr<Ring> MakeRing(std::size_t threads, std::uint64_t chunk_bytes) = 0;

  // These two have finished when they return.
  virtual void Fill(const Buffer& target, unsigned char value) = 0;
  virtual void Download(const Buffer& source, std::span<std::byte> target) = 0;

  // Copies to the start of `target`. `source` may be reused on return.
  virtual void Upload(std::span<const std::byte> source, const Buffer& target) = 0;

  // Waits for earlier work, then overwrites every value of `target`, which must hold exactly `rows`.
  virtual void ReadBack(const Buffer& source, Rows rows, std::span<float> target) = 0;
};

// Opens the visible card of that index. Fault::kNoCard, with the reason, when the build has no CUDA or the machine has
// no driver or no such card; a card that is there and fails is Fault::kCuda.
std::unique_ptr<Card> OpenCard(int index);

}  // namespace engine::cuda
