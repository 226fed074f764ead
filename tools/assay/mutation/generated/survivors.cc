#include "tools/assay/mutation/generated/survivors.h"

#include <algorithm>
#include <map>

namespace assay {
namespace {

using records::MutantResult;
using records::Outcome;
using Results = std::vector<MutantResult>;

// A mutant with a build of its own survives whether or not its code runs.
bool MayBeReached(const MutantResult& result) {
  const bool shows_nothing = result.outcome == Outcome::kNotReached || result.outcome == Outcome::kNotBuilt ||
                             (result.outcome == Outcome::kSurvived && result.build_seconds > 0);
  return !shows_nothing;
}

// A single mutant says more by itself, and may be in a rare branch of a function that does run.
bool Folds(const Results& of_function) {
  return !of_function.front().function.empty() && std::ranges::none_of(of_function, MayBeReached) &&
         std::ranges::count(of_function, Outcome::kNotReached, &MutantResult::outcome) > 1;
}

// A function is "NAME:LINE", and the name may hold colons.
SurvivorGroup EmptyGroup(const MutantResult& first, bool launch) {
  const std::size_t colon = first.function.rfind(':');
  std::string_view number = std::string_view(first.function).substr(colon + 1);
  return {first.file, first.function.substr(0, colon), ConsumeNumber(number).value_or(0), launch};
}

void AddGroups(Results of_function, std::vector<SurvivorGroup>& groups) {
  std::ranges::sort(of_function, {}, [](const MutantResult& result) { return std::tie(result.line, result.mutant); });
  const bool folds = Folds(of_function);
  SurvivorGroup others = EmptyGroup(of_function.front(), false);
  SurvivorGroup launches = EmptyGroup(of_function.front(), true);
  for (const MutantResult& result : of_function) {
    if (folds && result.outcome == Outcome::kNotReached) {
      ++others.unreached;
    } else if (result.outcome == Outcome::kNotReached) {
      others.survivors.push_back(result);  // A launch that never runs is untested code.
    } else if (result.outcome == Outcome::kSurvived) {
      (result.launch ? launches : others).survivors.push_back(result);
    }
  }
  groups.insert(groups.end(), {others, launches});
}

}  // namespace

std::vector<SurvivorGroup> GroupSurvivors(const Results& results) {
  std::map<std::pair<std::string, std::string>, Results> by_function;
  for (const MutantResult& result : results) {
    by_function[{result.file, result.function}].push_back(result);
  }
  std::vector<SurvivorGroup> groups;
  for (auto& item : by_function) {
    AddGroups(std::move(item.second), groups);
  }
  std::erase_if(groups, [](const SurvivorGroup& group) { return group.unreached == 0 && group.survivors.empty(); });
  std::ranges::stable_sort(groups, {},
                           [](const SurvivorGroup& group) { return std::tie(group.launch, group.file, group.line); });
  return groups;
}

}  // namespace assay
