// The checks that a stage and a tier conserve forms and rows, whether they are one card or two.
#pragma once

#include <cstring>

#include "fixtures/weights.h"
#include "gates/on_card.h"
#include "gates/parity_checks.h"

namespace gates {

// A layer for each type of down. An expert is near 2 MiB, so the planner can split a layer, and a row of the gate takes
// a warp more than one round.
inline fixtures::ModelSpec WithDowns(const std::vector<engine::Type>& downs) {
  return {.name = engine::TypeName(downs.front()) + " and " + engine::TypeName(downs.back()),
          .architecture = "llama",
          .layers = downs.size(),
          .hidden = 1280,
          .experts = 8,
          .experts_used = 3,
          .expert_width = 768,
          .dense_types = {engine::Type::kQ4_K},
          .down_types = downs,
          .seed = 9};
}

// A layer's input and choices for some tokens, and rows that hold the sentinel.
struct LegWork {
  static constexpr int kSentinel = 0xFF;

  LegWork(const engine::spread::Experts& experts, std::size_t of_layer, std::size_t tokens)
      : layer(of_layer), hidden(experts.hidden()), rows(tokens * experts.used * hidden) {
    std::mt19937_64 random(tokens + layer);
    x = fixtures::RandomFloats(tokens * hidden, -1, random);
    for (std::size_t slot = 0; slot < tokens * experts.used; ++slot)
      chosen.push_back(static_cast<std::int32_t>((slot * 3 + slot / 8) % experts.count));
    std::memset(rows.data(), kSentinel, rows.size() * sizeof(float));
  }

  std::string_view Row(std::size_t slot) const {
    return {reinterpret_cast<const char*>(&rows[slot * hidden]), hidden * sizeof(float)};
  }
  bool Written(std::size_t slot) const {
    return Row(slot).find_first_not_of(static_cast<char>(kSentinel)) != std::string_view::npos;
  }

  void RunOn(engine::cuda::Card& card, engine::spread::Leg& leg) {
    card.Fill(leg.rows(), kSentinel);
    card.Upload(std::as_bytes(std::span(x)), leg.x());
    card.Upload(std::as_bytes(std::span(chosen)), leg.chosen());
    leg.Start(layer, x.size() / hidden);
    card.Finish();
    card.ReadBack(leg.rows(), {0, chosen.size(), hidden}, rows);
  }

  void ExpectNearTheProcessors(const engine::spread::Experts& experts, const std::string& run) const {
    const engine::Budget& budget = engine::FindBudget("leg");
    const engine::gguf::Shape shape = {chosen.size(), hidden};
    const engine::Floats wanted = engine::CpuBackend(2)->ExpertLeg(experts.layers[layer], x, chosen);
    ExpectWithin(budget, engine::CompareLogits({shape, rows}, {shape, wanted}, budget), run, "cpu");
  }

  std::size_t layer, hidden;
  engine::Floats x, rows;
  std::vector<std::int32_t> chosen;
};

inline void ExpectOneTokenAsInABatch(const fixtures::ModelSpec& spec) {
  constexpr std::size_t kTokens = 17;  // More slots than the kernel for one token takes.
  const fixtures::Opened opened(BuildModel(spec));
  const auto experts = engine::spread::Experts::Of(opened.model);
  const auto card = engine::cuda::OpenCard(0, true);
  engine::spread::Leg leg(*card, experts, engine::spread::Share(spec.layers, {0, experts.count}), kTokens);
  leg.Load(*card->MakeRing({2}));
  for (std::size_t layer = 0; layer < spec.layers; ++layer) {
    const std::string run = fmt::format("{} by {}, layer {}", spec.hidden, spec.expert_width, layer);
    LegWork batch(experts, layer, kTokens), first(experts, layer, 1);
    std::copy_n(batch.x.begin(), first.x.size(), first.x.begin());
    first.RunOn(*card, leg);
    batch.RunOn(*card, leg);
    first.ExpectNearTheProcessors(experts, run);
    for (std::size_t slot = 0; slot < experts.used; ++slot) EXPECT_TRUE(first.Row(slot) == batch.Row(slot)) << run;
  }
  EXPECT_EQ(card->BrokenFences(), 0U) << spec.name;
}

// `shares` give the stage and one tier all the experts. Returns the plan.
inline engine::plan::Plan ExpectConserved(const fixtures::ModelSpec& spec, const fixtures::Shares& shares,
                                          int tier_card) {
  using engine::spread::Leg;
  constexpr std::size_t kLegBatch = 160, kExchange = 16, kTokens = 2 * kExchange + 5;
  const fixtures::Opened opened(BuildModel(spec));
  const auto experts = engine::spread::Experts::Of(opened.model);
  engine::plan::Plan plan = Place(opened.inventory, RequestFor(opened.inventory, shares, 1, kLegBatch));
  const std::unique_ptr<engine::cuda::Card> cards[] = {
      engine::cuda::OpenCard(0, true), engine::cuda::OpenCard(tier_card, true), engine::cuda::OpenCard(0, true)};
  Leg stage(*cards[0], experts, plan[0].held, kLegBatch);
  engine::spread::Tier tier(*cards[1], experts, plan[1].held, kLegBatch, {kExchange});
  Leg whole(*cards[2], experts, engine::spread::Share(spec.layers, {0, spec.experts}), kLegBatch);
  stage.Load(*cards[0]->MakeRing({2}));
  tier.Load(*cards[1]->MakeRing({2}));
  whole.Load(*cards[2]->MakeRing({2}));

  records::Conservation found[2];
  for (std::size_t layer = 0; layer < spec.layers; ++layer) {
    for (const std::size_t tokens : {std::size_t{1}, kTokens}) {
      const LegWork blank(experts, layer, tokens);
      LegWork on[] = {blank, blank, blank};
      on[0].RunOn(*cards[0], stage);
      const engine::spread::Work work{layer, blank.x, blank.chosen, on[1].rows};
      tier.Begin(work);
      tier.Finish(work);
      on[2].RunOn(*cards[2], whole);
      on[2].ExpectNearTheProcessors(experts, fmt::format("{}, layer {}, {} tokens", spec.name, layer, tokens));
      for (std::size_t slot = 0; slot < blank.chosen.size(); ++slot) {
        EXPECT_EQ(on[0].Written(slot) + on[1].Written(slot), 1) << "times that slot " << slot << " was computed";
        for (const int device : {0, 1}) {
          const bool owns = plan[device].held[layer].Has(blank.chosen[slot]);
          found[device].owned_rows += owns ? 1 : 0;
          found[device].written_rows += on[device].Written(slot) ? 1 : 0;
          EXPECT_TRUE(on[device].Row(slot) == (owns ? on[2] : blank).Row(slot))
              << plan[device].name << ", slot " << slot;
        }
      }
    }
  }
  for (const int device : {0, 1}) {
    records::Conservation& record = found[device];
    record.load = spec.name + "; " + shares.name;
    record.device = plan[device].name;
    record.card = cards[device]->Info().name;
    record.shares_card = cards[0]->Info().uuid == cards[1]->Info().uuid;
    record.planned_bytes = static_cast<std::int64_t>(plan[device].scratch + plan[device].experts);
    record.allocated_bytes = static_cast<std::int64_t>(cards[device]->AllocatedBytes());
    records::Hand(record);
    EXPECT_EQ(record.allocated_bytes, record.planned_bytes) << record.device;
    EXPECT_EQ(cards[device]->BrokenFences(), 0U) << record.device;
  }
  return plan;
}

}  // namespace gates
