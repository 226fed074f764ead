#include "probes/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace probes {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t), kChunk = std::size_t{1} << 20;

// An odd multiplier makes it one to one. It is never 0, and the top bit keeps it from being poison.
std::uint64_t WordAt(std::size_t offset) {
  return (offset / kWord + 1) * 0x9E3779B97F4A7C15 & ~(std::uint64_t{1} << 63);
}

std::size_t Chunks(std::size_t bytes) { return (bytes + kChunk - 1) / kChunk; }

}  // namespace

void WritePattern(std::span<std::byte> bytes, engine::Workers& workers) {
  workers.ForEach(Chunks(bytes.size()), [&](std::size_t chunk) {
    for (std::size_t at = chunk * kChunk; at < std::min(bytes.size(), (chunk + 1) * kChunk); at += kWord) {
      const std::uint64_t word = WordAt(at);
      std::memcpy(&bytes[at], &word, kWord);
    }
  });
}

std::string CheckPattern(std::span<const std::byte> bytes, engine::Workers& workers) {
  std::vector<std::size_t> wrong(Chunks(bytes.size()), bytes.size());
  workers.ForEach(wrong.size(), [&](std::size_t chunk) {
    for (std::size_t at = chunk * kChunk; at < std::min(bytes.size(), (chunk + 1) * kChunk); at += kWord) {
      const std::uint64_t word = WordAt(at);
      if (std::memcmp(&bytes[at], &word, kWord) == 0) continue;
      wrong[chunk] = at;
      return;
    }
  });
  const std::size_t first = std::ranges::min(wrong);
  return first == bytes.size() ? "" : fmt::format("the copy is wrong from byte {} of {}", first, bytes.size());
}

}  // namespace probes
