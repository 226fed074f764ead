// The expert leg on the processor, for the experts in the host's memory and those on NVMe.
#pragma once

#include <optional>

#include "engine/run/backend.h"
#include "engine/spread/drive.h"

namespace engine::spread {

class HostLeg {
 public:
  struct Filled {
    std::size_t from_memory = 0, from_drive = 0;
  };

  // Copies the experts `in_memory` out of the mapping, which the kernel could otherwise drop. `data` must outlive it.
  HostLeg(const gguf::TensorData& data, Experts experts, Share in_memory, Share on_drive, std::size_t threads);

  // What those copies take.
  std::uint64_t bytes() const { return memory_ ? memory_->span().size() : 0; }

  // Returns how many rows it has filled. Each expert on the drive is read once, however many tokens chose it.
  Filled Run(const Work& work);

 private:
  void Hold();
  // `numbers` are those that `experts` have in their layer. Returns how many rows it has filled.
  std::size_t Compute(const Work& work, std::span<const std::int32_t> numbers,
                      std::span<const arch::FeedForward> experts);

  const Experts mapped_;
  const Share in_memory_, on_drive_;
  std::unique_ptr<Backend> backend_;
  std::optional<io::Pages> memory_;
  std::vector<arch::FeedForward> held_;  // The first in memory, of each layer.
  std::optional<Drive> drive_;
};

}  // namespace engine::spread
