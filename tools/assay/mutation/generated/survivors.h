// The mutants that no gate caught, in the order in which a person would deal with them.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/base/text.h"

namespace assay {

// What is left open in one function.
struct SurvivorGroup {
  std::string file;
  std::string function;                          // Its name. Empty for code outside any.
  std::int64_t line = 0;                         // Of the function.
  bool launch = false;                           // Its mutants only choose how a kernel is launched.
  std::int64_t unreached = 0;                    // If no gate reaches the function: the mutants that this stands for.
  std::vector<records::MutantResult> survivors;  // The others, by line.
};

// By file and function, with the launch groups last. `results` are all of a campaign, since a kill shows that its
// function is reached.
std::vector<SurvivorGroup> GroupSurvivors(const std::vector<records::MutantResult>& results);

}  // namespace assay
