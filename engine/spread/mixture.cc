#include "engine/spread/mixture.h"

namespace engine::spread {

Mixture::Mixture(const arch::Model& model, const plan::Plan& plan, const Cards& cards, std::size_t batch,
                 Options options)
    : model_(model), plan_(plan), options_(std::move(options)), card_(*cards.front()), rows_(plan.size()) {
  const Experts experts = Experts::Of(model);
  Within(plan[0].name, [&] { stage_.emplace(card_, experts, plan[0].held, batch); });
  for (std::size_t i = 1; i < cards.size(); ++i)
    Within(plan[i].name, [&] { tiers_.emplace_back(*cards[i], experts, plan[i].held, batch, options_.link); });
  if (plan[0].ExpertCount() == model.experts * model.layers.size()) return;
  x_ = card_.AllocatePinned(stage_->x().bytes());
  chosen_ = card_.AllocatePinned(stage_->chosen().bytes());
  other_rows_ = card_.AllocatePinned(stage_->rows().bytes());
}

void Mixture::Load(std::span<const std::unique_ptr<cuda::Ring>> rings) {
  // First, since the drive may refuse.
  host_.emplace(model_.data, Experts::Of(model_), plan_[plan_.size() - 2].held, plan_.back().held, options_.threads);
  stage_->Load(*rings[0]);
  for (std::size_t i = 0; i < tiers_.size(); ++i) tiers_[i].Load(*rings[i + 1]);
}

void Mixture::Start(const Tokens& tokens) {
  if (AllOnStage(tokens.layer)) {
    stage_->Start(tokens.layer, tokens.count);
    StartMix(tokens);
    return;
  }
  const Work work = OnHost(tokens);
  card_.StartCopy(x_.memory.get(), stage_->x().As<void>(), work.x.size_bytes());
  card_.StartCopy(chosen_.memory.get(), stage_->chosen().As<void>(), work.chosen.size_bytes());
}

void Mixture::Continue(const Tokens& tokens) {
  rows_[0] += tokens.count * model_.experts_used;
  if (AllOnStage(tokens.layer)) return;
  card_.Finish();  // So the last layer has read its rows too.
  rows_[0] -= RunOthers(OnHost(tokens));
  StartMix(tokens);
}

Work Mixture::OnHost(const Tokens& tokens) const {
  const std::size_t slots = tokens.count * model_.experts_used;
  return {tokens.layer, x_.span<float>().first(tokens.count * model_.hidden), chosen_.span<std::int32_t>().first(slots),
          other_rows_.span<float>().first(slots * model_.hidden)};
}

void Mixture::StartMix(const Tokens& tokens) {
  card_.Start(cuda::MixJob{tokens.scores, stage_->slots(tokens.layer), stage_->rows().As<float>(),
                           other_rows_.span<float>().data(), tokens.residual, static_cast<std::uint32_t>(tokens.count),
                           static_cast<std::uint32_t>(model_.experts_used), static_cast<std::uint32_t>(model_.hidden)},
              tokens.layer);
}

// The stage's leg works meanwhile. Returns the rows that the others have filled.
std::size_t Mixture::RunOthers(const Work& work) {
  for (std::size_t i = 0; i < tiers_.size(); ++i) Within(plan_[i + 1].name, [&] { tiers_[i].Begin(work); });
  stage_->Start(work.layer, work.x.size() / model_.hidden);
  const auto [from_memory, from_drive] = Within(fmt::format("layer {}", work.layer), [&] { return host_->Run(work); });
  rows_[plan_.size() - 2] += from_memory;
  rows_.back() += from_drive;
  std::size_t filled = from_memory + from_drive;
  for (std::size_t i = 0; i < tiers_.size(); ++i) {
    const std::size_t rows = Within(plan_[i + 1].name, [&] { return tiers_[i].Finish(work); });
    rows_[i + 1] += rows;
    filled += rows;
  }
  return filled;
}

}  // namespace engine::spread
