// What one sample of a read probe reads.
#pragma once

#include <functional>
#include <vector>

#include "engine/io/page_cache.h"

namespace probes {

struct Batch {
  std::string name;
  std::uint64_t bytes = 0;                               // The same in every draw.
  std::function<std::vector<engine::io::Range>()> draw;  // Aligned for direct reads, and inside the file.
};

// For a GGUF file with experts, the experts that one token uses and those that a prompt does, which is all of a
// layer's, over as many layers as fit in `most_bytes`. For any other file, or with `blocks`, blocks in a seeded random
// order.
std::vector<Batch> BatchesOf(const std::string& path, std::uint64_t block_bytes, std::uint64_t most_bytes, bool blocks);

}  // namespace probes
