#include "tools/assay/bisect/slowdown.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "probes/measure/ratio.h"

namespace assay::bisect {
namespace {

using records::Change;
using records::Comparison;

constexpr std::size_t kMostPairs = 8 * measure::kFewestPairs;
constexpr const char* kOwnTime = "time";  // The arm of a gate that hands in none.

bool IsMeasured(const Series& series) {
  const auto is_time = [](double ms) { return ms > 0 && std::isfinite(ms); };
  return series.problem.empty() && !series.samples_ms.empty() && std::ranges::all_of(series.samples_ms, is_time);
}

auto Suspicion(const Comparison& found) {
  return std::tuple(found.change == Change::kSlower, found.change == Change::kInconclusive, found.ratio);
}

}  // namespace

Slowdown::Slowdown(const Subject& subject, Runner run_reference, Runner run_commit, double threshold)
    : subject_(subject),
      run_reference_(std::move(run_reference)),
      run_commit_(std::move(run_commit)),
      threshold_(threshold) {}

Slowdown::Arms Slowdown::Time(const Runner& run, const std::string& commit) const {
  const RunResult result = run(commit);
  if (const Look look = subject_.Judge(result); look.kind != Reading::Kind::kPassed) {
    throw NotMeasured(fmt::format("{} has no time, since it did not pass: {}", commit.substr(0, 12), look.note));
  }
  Arms arms = SeriesOfRecords(Join(result.handed, "\n"));
  if (arms.empty()) {
    arms[kOwnTime] = {{1000 * subject_.SecondsOf(result)}};
  }
  for (auto& arm : arms) {
    arm.second.conditions["host"] = result.key.host;
    arm.second.conditions["the gate's card"] = result.key.cards.card;
  }
  std::erase_if(arms, [&](const auto& arm) { return !IsMeasured(arm.second) || (!arm_.empty() && arm.first != arm_); });
  return arms;
}

// Each run adds its median. An arm that either run lacks gets nothing.
void Slowdown::AddPair(const std::string& base, const std::string& fresh, Arms& of_base, Arms& of_fresh) {
  Arms before, after;
  try {
    is_reference_first_ = !is_reference_first_;
    if (is_reference_first_) {
      before = Time(run_reference_, base);
      after = Time(run_commit_, fresh);
    } else {
      after = Time(run_commit_, fresh);
      before = Time(run_reference_, base);
    }
    std::erase_if(after, [&](const auto& arm) { return !before.contains(arm.first); });
    for (const auto& [arm, series] : after) {
      RequireSameConditions(arm, before.at(arm), series);
      of_base[arm].samples_ms.push_back(measure::Median(before.at(arm).samples_ms));
      of_fresh[arm].samples_ms.push_back(measure::Median(series.samples_ms));
    }
  } catch (const Refused& unlike) {
    throw NotMeasured(unlike.what());
  }
  if (after.empty()) {
    throw NotMeasured(fmt::format("{} and {} do not both give a time above 0 for {}", base.substr(0, 12),
                                  fresh.substr(0, 12), arm_.empty() ? "any one arm" : Printable(arm_)));
  }
}

// It looks only when the number of pairs has doubled, since each look is a chance of a false alarm.
Comparison Slowdown::Compare(const std::string& base, const std::string& fresh) {
  Arms of_base, of_fresh;
  std::size_t pairs = 0;
  for (std::size_t wanted = measure::kFewestPairs;; wanted *= 2) {
    for (; pairs < wanted; ++pairs) {
      AddPair(base, fresh, of_base, of_fresh);
    }
    std::vector<Comparison> arms;
    for (const auto& [arm, series] : of_fresh) {
      arms.push_back(CompareInPairs(arm, of_base.at(arm).samples_ms, series.samples_ms, threshold_));
    }
    Comparison worst = std::ranges::max(arms, {}, Suspicion);
    if (worst.change != Change::kInconclusive || wanted >= kMostPairs) {
      return worst;
    }
  }
}

Comparison Slowdown::CompareEnds(const std::string& good, const std::string& bad) {
  Comparison ends = Compare(good, bad);
  good_ = good;
  arm_ = ends.arm;
  failing_ratio_ = std::sqrt(ends.ratio);
  return ends;
}

Look Slowdown::Sample(const std::string& commit) {
  Arms of_good, of_commit;
  try {
    AddPair(good_, commit, of_good, of_commit);
  } catch (const NotMeasured& error) {
    return {Reading::Kind::kUnmeasurable, error.what()};
  }
  const double ratio = of_commit.at(arm_).samples_ms.front() / of_good.at(arm_).samples_ms.front();
  return {ratio > failing_ratio_ ? Reading::Kind::kFailed : Reading::Kind::kPassed, fmt::format("x{:.3f}", ratio)};
}

}  // namespace assay::bisect
