// What the gates that compare a card's logits share.
#pragma once

#include "gates/on_card.h"
#include "gates/parity_checks.h"

namespace gates {

// Under the budget that was measured on the stage's card, or else the one for any engine.
inline void ExpectCardWithinBudget(const engine::arch::Model& model, engine::spread::CardPass& pass,
                                   std::span<const std::int32_t> tokens, const engine::Outputs& reference,
                                   const std::string& run, const std::string& against) {
  const std::string card_name = pass.cards().front()->Info().name;
  const engine::Budget& budget =
      engine::BuiltInBudgets().For(model.experts == 0 ? "float" : "int8", model.architecture.name, card_name);
  ExpectWithin(budget, CompareRuns(engine::Session(model, pass), tokens, reference, budget), run + " on cuda", against);
  for (const auto& card : pass.cards()) EXPECT_EQ(card->BrokenFences(), 0U) << run;
}

inline void ExpectWithinBudgetWhereverPlaced(const fixtures::Opened& opened, std::span<const std::int32_t> tokens,
                                             const engine::Outputs& reference, const std::string& run,
                                             const std::string& against) {
  for (const fixtures::Shares& shares : fixtures::Placements()) {
    engine::spread::CardPass pass = Placed(opened, shares);
    ExpectCardWithinBudget(opened.model, pass, tokens, reference, run + ", " + shares.name + ",", against);
    if (opened.model.experts == 0) return;
    // Each device that holds a chosen expert computed that slot, and no other did.
    std::vector<std::uint64_t> rows(pass.plan().size());
    const std::vector<std::int32_t>& chosen = reference.routing.values;
    for (std::size_t slot = 0; slot < chosen.size(); ++slot) {
      const std::size_t layer = slot / opened.model.experts_used % opened.model.layers.size();
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i] += pass.plan()[i].held[layer].Has(chosen[slot]) ? 1 : 0;
    }
    EXPECT_EQ(pass.mixture().rows(), rows) << shares.name;
  }
}

}  // namespace gates
