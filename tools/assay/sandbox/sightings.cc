#include "tools/assay/sandbox/sightings.h"

#include <algorithm>

#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/likeness.h"

namespace assay {
namespace {

// Whether the file's absence may have decided what a step did. CMake looks for lists of headers before any is written.
bool MayHaveNeeded(const SeenFile& file, unsigned uses, bool succeeded) {
  return (uses & Use::kContent) != 0 || (!succeeded && !IsDependencyList(file.path));
}

}  // namespace

Strings UsedPaths(const Observation& observation, const Sources& sources) {
  Strings paths;
  for (const SeenFile& file : observation.files) {
    if (file.uses != 0 || file.written()) {
      paths.push_back(sources.Shorten(file.path));
    }
  }
  return paths;
}

NameSet WrittenInSightOf(const NameSet& paths, const Observation& observation, const Versions& versions) {
  const Sources& sources = versions.sources();
  std::vector<bool> has_met;
  for (const Step& step : observation.steps) {
    has_met.push_back(std::ranges::any_of(step.uses, [&](const auto& used) {
      return paths.contains(sources.Shorten(observation.files[used.first].path));
    }));
  }
  NameSet written;
  for (const SeenFile& file : observation.files) {
    if (file.written() && has_met[file.writer] && versions.IsOurs(sources.Shorten(file.path))) {
      written.insert(sources.Shorten(file.path));
    }
  }
  return written;
}

bool MissesAnyOf(const NameSet& discarded, const Observation& observation, bool succeeded, const Sources& sources) {
  const bool is_stuck =
      !succeeded && std::ranges::find(observation.steps, Role::kRecipe, &Step::role) == observation.steps.end();
  const bool has_configured = std::ranges::any_of(observation.steps, ConfiguresAsAsked);
  const auto is_missed = [&](const SeenFile& file) {
    const bool is_excused = file.existed() || file.written() || (has_configured && HoldsConfiguration(file.path));
    return !is_excused && discarded.contains(sources.Shorten(file.path));
  };
  for (const Step& step : observation.steps) {
    for (const auto& [index, uses] : step.uses) {
      const SeenFile& file = observation.files[index];
      const bool counts = IsScheduler(step.role) ? is_stuck : MayHaveNeeded(file, uses, succeeded);
      if (counts && is_missed(file)) {
        return true;
      }
    }
  }
  return false;
}

NameSet LookedAfter(const Observation& observation, const Sources& sources) {
  std::vector<bool> configures;  // After writing its files, CMake has Ninja look at every target.
  std::vector<bool> is_met(observation.files.size());
  for (const Step& step : observation.steps) {
    configures.push_back(step.role == Role::kConfigure || (step.parent >= 0 && configures[step.parent]));
    if (configures.back() || !IsScheduler(step.role)) {
      continue;
    }
    for (const auto& used : step.uses) {
      is_met[used.first] = true;
    }
  }
  NameSet met;
  for (std::size_t i = 0; i < is_met.size(); ++i) {
    if (is_met[i] || observation.files[i].written()) {
      met.insert(sources.Shorten(observation.files[i].path));
    }
  }
  return met;
}

}  // namespace assay
