// What the gates that compare logits share.
#pragma once

#include <gtest/gtest.h>

#include "engine/run/session.h"
#include "gates/support/gate.h"
#include "tools/model/describe.h"

namespace gates {

inline void ExpectWithin(const engine::Budget& budget, const engine::Comparison& comparison, const std::string& run,
                         const std::string& reference) {
  records::Hand(model::Describe(comparison, run, reference, budget));
  EXPECT_EQ(comparison.breach, "") << run;
}

// Runs the `cpu` back end on the experts that `reference` chose, and judges its logits, and separately its router.
inline void ExpectCpuWithinBudget(const engine::arch::Model& model, std::span<const std::int32_t> tokens,
                                  const engine::Outputs& reference, const std::string& run,
                                  const std::string& against) {
  const engine::Budget& budget =
      model.experts == 0 ? engine::FindBudget("float") : engine::CpuBudget(model.architecture.name);
  ExpectWithin(budget, CompareRuns(engine::Session(model, *engine::CpuBackend(2)), tokens, reference, budget),
               run + " on cpu", against);
}

}  // namespace gates
