// The base of tests that need a card, and what they share.
#pragma once

#include <gtest/gtest.h>

#include "engine/spread/card_pass.h"
#include "fixtures/opened.h"
#include "fixtures/placements.h"
#include "gates/support/gate.h"

namespace gates {

class OnCard : public testing::Test {
 protected:
  void SetUp() override {
    try {
      card_ = engine::cuda::OpenCard(0);
    } catch (const engine::Error& error) {
      if (error.fault() != engine::Fault::kNoCard) throw;
      GTEST_SKIP() << error.what();
    }
  }

  std::unique_ptr<engine::cuda::Card> card_;
};

// Small, so that a short prompt takes several batches and a batch several exchanges, the last of each short.
inline constexpr std::size_t kBatch = 7, kLinkTokens = 3, kContext = 256;

inline engine::spread::Options SmallExchanges() { return {2, {kLinkTokens}}; }

inline engine::spread::CardPass Placed(const fixtures::Opened& opened, const fixtures::Shares& shares = {"stage", 1},
                                       const engine::spread::Options& options = SmallExchanges()) {
  return {opened.model, opened.inventory, RequestFor(opened.inventory, shares, kContext, kBatch),
          engine::spread::OpenCards(shares.tiers.size() + 1, true), options};
}

}  // namespace gates
