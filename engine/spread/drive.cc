#include "engine/spread/drive.h"

namespace engine::spread {
namespace {

constexpr unsigned kQueueDepth = 64;
constexpr std::uint64_t kReadBytes = 512 * kKiB;  // So that even one expert keeps several reads in flight.

std::uint64_t WindowBytes(const Experts& experts) {
  std::uint64_t largest = 0;
  for (const arch::FeedForward& layer : experts.layers) largest = std::max(largest, layer.Bytes());
  // Each matrix may start and end within a block.
  return Product({experts.used, Sum({largest, arch::FeedForward::kMatrices.size() * 2 * io::kDirectAlignment})});
}

}  // namespace

Drive::File::File(const std::string& path) : file(path), queue(file, kQueueDepth) {}

Drive::Drive(const gguf::TensorData& data, const Experts& experts) : data_(data), window_(WindowBytes(experts)) {
  window_.PreferHuge();
  for (const arch::FeedForward& layer : experts.layers) {
    for (const auto matrix : arch::FeedForward::kMatrices) {
      const std::string path = data.Locate((layer.*matrix).data).first;
      files_.try_emplace(path, path);
    }
  }
}

void Drive::Read(std::span<arch::FeedForward> experts) {
  for (auto& [path, file] : files_) file.reads.clear();
  std::span<std::byte> room = window_.span();
  for (arch::FeedForward& expert : experts) {
    for (const auto which : arch::FeedForward::kMatrices) {
      arch::Matrix& matrix = expert.*which;
      const auto [path, offset] = data_.Locate(matrix.data);
      const std::uint64_t skew = offset % io::kDirectAlignment,
                          bytes = RoundUp(skew + matrix.Bytes(), io::kDirectAlignment);
      if (bytes > room.size()) Refuse(Fault::kOverLimit, "{} experts are more than one token uses", experts.size());
      for (std::uint64_t at = 0; at < bytes; at += kReadBytes)
        files_.at(path).reads.push_back({offset - skew + at, room.subspan(at, std::min(kReadBytes, bytes - at))});
      matrix.data = reinterpret_cast<const char*>(&room[skew]);
      room = room.subspan(bytes);
    }
  }
  for (auto& [path, file] : files_) file.queue.ReadAll(file.reads);
}

}  // namespace engine::spread
