#include "engine/spread/pack.h"

#include <algorithm>

namespace engine::spread {

void Pack::Add(cuda::Weights& weights, const arch::Matrix& first, std::size_t count) {
  if (std::max(first.rows, first.row_bytes) > INT32_MAX)
    Refuse(Fault::kOverLimit, "a matrix of {} rows of {} bytes is too large for a card", first.rows, first.row_bytes);
  weights = {first.type, nullptr, static_cast<std::uint32_t>(first.columns), static_cast<std::uint32_t>(first.rows),
             first.row_bytes};
  parts_.push_back({&weights.data, Product({first.Bytes(), count}), first.data});
}

void Pack::Add(const float*& values, const std::vector<float>& source) {
  if (!source.empty()) parts_.push_back({&values, source.size() * sizeof(float), source.data()});
}

void Pack::Allocate(cuda::Card& card) {
  std::ranges::stable_sort(parts_, {}, [](const Part& part) {
    return std::tuple(part.bytes % 2 != 0, part.bytes % 4 != 0, part.bytes % 16 != 0);
  });
  std::vector<std::uint64_t> sizes(parts_.size());
  std::ranges::transform(parts_, sizes.begin(), &Part::bytes);
  const std::vector<cuda::Buffer> buffers = card.AllocateParts(sizes);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    part.buffer = buffers[i];
    std::visit(
        [&]<class Handle>(Handle* handle) {
          if constexpr (std::is_pointer_v<Handle>) {
            *handle = part.buffer.As<std::remove_pointer_t<Handle>>();
          } else {
            *handle = part.buffer;
          }
        },
        part.handle);
  }
}

void Pack::Upload(cuda::Ring& ring) const {
  for (const Part& part : parts_) {
    if (part.source != nullptr) ring.Upload({static_cast<const std::byte*>(part.source), part.bytes}, part.buffer);
  }
}

}  // namespace engine::spread
