#include "engine/spread/host_leg.h"

#include <algorithm>
#include <cstring>

namespace engine::spread {

HostLeg::HostLeg(const gguf::TensorData& data, Experts experts, Share in_memory, Share on_drive, std::size_t threads)
    : mapped_(std::move(experts)),
      in_memory_(std::move(in_memory)),
      on_drive_(std::move(on_drive)),
      backend_(CpuBackend(threads)) {
  if (std::ranges::any_of(on_drive_, &plan::ExpertRange::count)) drive_.emplace(data, mapped_);
  if (std::ranges::any_of(in_memory_, &plan::ExpertRange::count)) Hold();
}

void HostLeg::Hold() {
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < in_memory_.size(); ++i) {
    held_.push_back(mapped_.layers.at(i).OfExpert(in_memory_[i].first));
    total = Sum({total, Product({held_[i].Bytes(), in_memory_[i].count})});
  }
  memory_.emplace(total).PreferHuge();
  std::vector<std::pair<const char*, std::span<std::byte>>> copies;
  std::span<std::byte> room = memory_->span();
  for (std::size_t i = 0; i < held_.size(); ++i) {
    for (const auto which : arch::FeedForward::kMatrices) {
      arch::Matrix& matrix = held_[i].*which;
      copies.emplace_back(matrix.data, room.first(matrix.Bytes() * in_memory_[i].count));
      matrix.data = reinterpret_cast<const char*>(room.data());
      room = room.subspan(copies.back().second.size());
    }
  }
  backend_->ForEach(copies.size(), [&](std::size_t i) {
    std::memcpy(copies[i].second.data(), copies[i].first, copies[i].second.size());
  });
}

HostLeg::Filled HostLeg::Run(const Work& work) {
  const plan::ExpertRange in_memory = in_memory_.at(work.layer), on_drive = on_drive_.at(work.layer);
  std::vector<std::int32_t> numbers(work.chosen.begin(), work.chosen.end());
  std::erase_if(numbers, [&](std::int32_t expert) { return !in_memory.Has(expert) && !on_drive.Has(expert); });
  std::ranges::sort(numbers, {}, [&](std::int32_t expert) { return std::pair(on_drive.Has(expert), expert); });
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::vector<arch::FeedForward> experts;
  std::size_t ready = 0;
  for (const std::int32_t expert : numbers) {
    ready += in_memory.Has(expert) ? 1 : 0;
    experts.push_back(in_memory.Has(expert) ? held_[work.layer].OfExpert(expert - in_memory.first)
                                            : mapped_.layers[work.layer].OfExpert(expert));
  }

  // Each round computes one window from the drive, and the first also those in memory.
  std::size_t filled = 0;
  for (std::size_t first = 0; first < experts.size(); first = ready) {
    const std::size_t count = std::min(mapped_.used, experts.size() - ready);
    if (count != 0) drive_->Read(std::span(experts).subspan(ready, count));
    ready += count;
    filled += Compute(work, std::span(numbers).subspan(first, ready - first),
                      std::span(experts).subspan(first, ready - first));
  }
  const std::size_t from_memory =
      std::ranges::count_if(work.chosen, [&](std::int32_t expert) { return in_memory.Has(expert); });
  return {from_memory, filled - from_memory};
}

std::size_t HostLeg::Compute(const Work& work, std::span<const std::int32_t> numbers,
                             std::span<const arch::FeedForward> experts) {
  const std::size_t hidden = mapped_.hidden();
  std::vector<std::size_t> slots;
  std::vector<std::int32_t> chosen;
  Floats x;  // A row for each slot.
  for (std::size_t slot = 0; slot < work.chosen.size(); ++slot) {
    const auto found = std::ranges::find(numbers, work.chosen[slot]);
    if (found == numbers.end()) continue;
    slots.push_back(slot);
    chosen.push_back(static_cast<std::int32_t>(found - numbers.begin()));
    const auto input = work.x.subspan(slot / mapped_.used * hidden, hidden);
    x.insert(x.end(), input.begin(), input.end());
  }
  const Floats rows = backend_->ExpertLeg(experts, x, chosen);
  for (std::size_t i = 0; i < slots.size(); ++i) std::copy_n(&rows[i * hidden], hidden, &work.rows[slots[i] * hidden]);
  return slots.size();
}

}  // namespace engine::spread
