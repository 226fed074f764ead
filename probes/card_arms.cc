#include "probes/card_arms.h"

#include <numeric>

#include "engine/parity/compare.h"

namespace probes {

std::unique_ptr<engine::cuda::Card> OpenCard(const std::string& index) {
  return engine::cuda::OpenCard(index == "0" ? 0 : static_cast<int>(Amount("--card", index, 1, 63)));
}

TimedLeg::TimedLeg(engine::cuda::Card& card, const engine::spread::Experts& experts, const engine::Floats& x,
                   engine::Backend& host)
    : card_(card),
      layers_(experts.layers.size()),
      leg_(card, experts, engine::spread::Share(layers_, {0, experts.used}), 1) {
  for (const engine::arch::FeedForward& layer : experts.layers) round_bytes_ += layer.Bytes() * experts.used;
  std::vector<std::int32_t> chosen(experts.used);
  std::iota(chosen.rbegin(), chosen.rend(), 0);
  leg_.Load(*card.MakeRing());
  card.Upload(std::as_bytes(std::span(x)), leg_.x());
  card.Upload(std::as_bytes(std::span(chosen)), leg_.chosen());
  round_ = card.Record([this] {
    for (std::size_t layer = 0; layer < layers_; ++layer) leg_.Start(layer, 1);
  });
  wanted_.shape = {experts.used, x.size()};
  wanted_.values = host.ExpertLeg(experts.layers.back(), x, chosen);
}

void TimedLeg::Run(std::uint64_t rounds) {
  for (std::uint64_t round = 0; round < rounds; ++round) round_();
  card_.Finish();
}

std::string TimedLeg::Check(const engine::Budget& budget) {
  engine::Array<float> rows{wanted_.shape, engine::Floats(wanted_.values.size())};
  card_.ReadBack(leg_.rows(), {0, rows.shape[0], rows.shape[1]}, rows.values);
  return CompareLogits(rows, wanted_, budget).breach;
}

}  // namespace probes
