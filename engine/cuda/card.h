// A card, its buffers, its copies and its jobs. No CUDA type shows here, so any unit may include it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/checked.h"
#include "engine/cuda/jobs.h"
#include "engine/run/workers.h"

namespace engine::cuda {

struct CardInfo {
  std::string name;
  std::string compute;      // "9.0"
  std::string cuda_driver;  // The CUDA version that the driver supports, "13.0".
  std::string uuid;         // As nvidia-smi spells it.
  std::string module;       // The kernel module's own description of its version.
};

// Memory on a card, freed with its last copy.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<void> memory, std::uint64_t bytes) : memory_(std::move(memory)), bytes_(bytes) {}

  std::uint64_t bytes() const { return bytes_; }

  // The card's address of a range. Refuses a range that leaves the buffer.
  void* At(std::uint64_t offset, std::uint64_t bytes) const {
    if (Sum({offset, bytes}) > bytes_) {
      Refuse(Fault::kOutOfRange, "{} bytes at {} leave a card buffer of {}", bytes, offset, bytes_);
    }
    return static_cast<char*>(memory_.get()) + offset;
  }

  // A part, which keeps the whole alive.
  Buffer Slice(std::uint64_t offset, std::uint64_t bytes) const { return {{memory_, At(offset, bytes)}, bytes}; }

  template <class T>
  T* As() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
  std::uint64_t bytes_ = 0;
};

// Host memory that the card can reach by itself, for as long as a copy of this lives.
struct HostBytes {
  std::shared_ptr<void> memory;
  std::uint64_t bytes = 0;
  template <class T = std::byte>
  std::span<T> span() const {
    return {static_cast<T*>(memory.get()), bytes / sizeof(T)};
  }
};

// Uploads from pageable or mapped memory through pinned buffers that several threads fill.
class Ring {
 public:
  virtual ~Ring() = default;
  // Returns when the bytes are on the card. It does not wait for the card's own stream.
  virtual void Upload(std::span<const std::byte> source, const Buffer& target) = 0;
};

struct RingShape {
  std::size_t threads = std::min<std::size_t>(AvailableThreads(), 12);  // More only wait for the bus.
  std::uint64_t chunk_bytes = 128 * kKiB;  // A thread's eight then fit in its second-level cache.
};

// Rows of floats in a buffer that holds them back to back.
struct Rows {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::uint64_t width = 0;
};

using Job = std::variant<ProductsJob, EmbedJob, NormJob, RopeJob, AttendJob, RouteJob, MixJob, ReadJob>;

inline constexpr std::size_t kNoLayer = SIZE_MAX;

// Starts jobs that were recorded, for the cost of one launch. The card and the jobs' buffers must outlive it.
using Replay = std::function<void()>;

// One stream on one card. Calls take effect in order, and a failed CUDA call is an Error that names it.
class Card {
 public:
  virtual ~Card() = default;
  virtual CardInfo Info() const = 0;

  // One allocation, which starts at a multiple of 256 bytes, cut into consecutive buffers of these sizes.
  virtual std::vector<Buffer> AllocateParts(const std::vector<std::uint64_t>& parts) = 0;
  Buffer Allocate(std::uint64_t bytes) { return AllocateParts({bytes}).front(); }
  // What this object's live allocations take, each rounded up to the driver's granule.
  virtual std::uint64_t AllocatedBytes() const = 0;
  virtual std::uint64_t FreeBytes() const = 0;  // By the driver's count, so of every program on the card.
  // The fences of live buffers that have a changed byte.
  virtual std::size_t BrokenFences() = 0;

  virtual HostBytes AllocatePinned(std::uint64_t bytes) = 0;
  virtual HostBytes Register(std::span<std::byte> memory) = 0;  // Pins it where it is.
  virtual std::unique_ptr<Ring> MakeRing(RingShape shape = {}) = 0;

  // These two have finished when they return.
  virtual void Fill(const Buffer& target, unsigned char value) = 0;
  virtual void Download(const Buffer& source, std::span<std::byte> target) = 0;

  // Copies to the start of `target`. `source` may be reused on return.
  virtual void Upload(std::span<const std::byte> source, const Buffer& target) = 0;

  // Waits for earlier work, then overwrites every value of `target`, which must hold exactly `rows`.
  virtual void ReadBack(const Buffer& source, Rows rows, std::span<float> target) = 0;

  // These two return at once. The host's side of a copy is pinned, and a job's fault is charged to `layer`.
  virtual void StartCopy(void* target, const void* source, std::uint64_t bytes) = 0;
  virtual void Start(const Job& job, std::size_t layer) = 0;

  // Keeps the jobs and copies that `start_jobs` starts as a CUDA graph, and runs none of them. It may not wait.
  virtual Replay Record(const std::function<void()>& start_jobs) = 0;

  // Waits for all that was started. Fault::kKernelFault, with its layer, for the first trouble that a kernel met since
  // the last call.
  virtual void Finish() = 0;
};

// Opens the visible card of that index. Fault::kNoCard, with the reason, when the build has no CUDA or the machine has
// no driver or no such card; a card that is there and fails is Fault::kCuda. With `fenced`, each buffer
// lies between fences of known bytes, which are not counted.
std::unique_ptr<Card> OpenCard(int index, bool fenced = false);

// The visible cards: at least one, or it refuses as OpenCard does.
int CardCount();

}  // namespace engine::cuda
