#include "tools/assay/bisect/belief.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace assay::bisect {
namespace {

// Small, and not 0: a history need not have just one first bad commit, and some explanation must always be left.
constexpr double kNever = 1e-9;
constexpr double kNegligible = 1e-12;

struct Rate {
  double value, prior;
};
constexpr Rate kGoodRates[] = {{kNever, 0.8}, {0.02, 0.02}, {0.05, 0.03}, {0.1, 0.07},
                               {0.2, 0.04},   {0.35, 0.02}, {0.5, 0.02}};
constexpr Rate kBadRates[] = {{1 - kNever, 0.8}, {0.9, 0.02},  {0.7, 0.04}, {0.5, 0.06},
                              {0.3, 0.04},       {0.15, 0.03}, {0.05, 0.01}};

// A smaller rise would take many hundreds of runs to tell from the same flakiness.
bool IsClearRise(double good, double bad) { return good == kNever || bad > good + 0.25; }

struct Counts {
  int passes = 0, failures = 0;
};

// The logarithm of the chance of the rate and of these runs together.
double LogChance(const Rate& rate, const Counts& counts) {
  return std::log(rate.prior) + counts.failures * std::log(rate.value) + counts.passes * std::log1p(-rate.value);
}

// Replaces logarithms by shares that add up to 1, and returns the logarithm of their former sum.
double Normalise(std::vector<double>& logs) {
  const double largest = std::ranges::max(logs);
  double sum = 0;
  for (double& value : logs) {
    value = std::exp(value - largest);
    sum += value;
  }
  for (double& value : logs) {
    value /= sum;
  }
  return largest + std::log(sum);
}

}  // namespace

Belief::Belief(const Graph& graph, const std::vector<Known>& known)
    : graph_(graph), known_(known), explanations_(graph.size() + 1) {
  for (Index commit = 0; commit < graph.size(); ++commit) {
    if (known[commit].samples() > 0 || !known[commit].can_run()) {
      visited_.push_back(commit);
    }
    has_passed_ = has_passed_ || known[commit].passes > 0;
  }
  std::vector<double> chances;
  for (Index explanation = 0; explanation <= nowhere(); ++explanation) {
    chances.push_back(Weigh(explanation));
  }
  Normalise(chances);
  for (Index explanation = 0; explanation <= nowhere(); ++explanation) {
    explanations_[explanation].chance = chances[explanation];
    if (chances[explanation] > kNegligible) {
      by_chance_.push_back(explanation);
    }
  }
  std::ranges::stable_sort(by_chance_, std::greater(), [&](Index explanation) { return chances[explanation]; });
}

bool Belief::IsBad(Index commit, Index explanation) const {
  return explanation == Graph::kGood || (explanation != nowhere() && graph_.Holds(commit, explanation));
}

// A candidate has 1.
double Belief::PriorOf(Index explanation) const {
  if (graph_.IsCandidate(explanation)) {
    return 1;
  }
  if (!graph_.IsFork(explanation)) {
    return 0.05 * static_cast<double>(graph_.size());
  }
  const bool is_presumed_good =
      !known_[explanation].can_run() && !known_[explanation].equal_to && graph_.Holds(graph_.bad(), Graph::kGood);
  return is_presumed_good ? 0 : 0.1;
}

int Belief::ContradictionsOf(Index explanation) const {
  int contradictions = 0;
  for (const Index commit : visited_) {
    const Index twin = known_[commit].equal_to.value_or(commit);
    const bool is_bad = IsBad(commit, explanation);
    // A run that measured nothing may have stopped before it read the files that differ.
    const bool parts_equals = known_[twin].samples() > 0 && is_bad != IsBad(twin, explanation);
    // A test that has passed nowhere has failed since it was added.
    const bool fails_without_test = known_[twin].lacks_test && !has_passed_ && is_bad;
    contradictions += parts_equals || fails_without_test ? 1 : 0;
  }
  return contradictions;
}

// Sets its rates, and returns the logarithm of its weight.
double Belief::Weigh(Index explanation) {
  Counts on_good, on_bad;
  for (const Index commit : visited_) {
    Counts& counts = IsBad(commit, explanation) ? on_bad : on_good;
    counts.passes += known_[commit].passes;
    counts.failures += known_[commit].failures;
  }
  std::vector<double> shares;
  std::vector<std::pair<double, double>> rates;
  for (const Rate& good : kGoodRates) {
    const double of_good = LogChance(good, on_good);
    for (const Rate& bad : kBadRates) {
      if (bad.value > good.value) {
        shares.push_back(of_good + LogChance(bad, on_bad));
        rates.emplace_back(good.value, bad.value);
      }
    }
  }
  const double of_runs = Normalise(shares);
  Explanation& weighed = explanations_[explanation];
  for (std::size_t i = 0; i < rates.size(); ++i) {
    weighed.good_rate += shares[i] * rates[i].first;
    weighed.bad_rate += shares[i] * rates[i].second;
    weighed.clear_rise += IsClearRise(rates[i].first, rates[i].second) ? shares[i] : 0;
  }
  return std::log(PriorOf(explanation)) + of_runs + ContradictionsOf(explanation) * std::log(kNever);
}

Indices Belief::Likeliest(double chance) const {
  Indices likeliest;
  for (auto next = by_chance_.begin(); next != by_chance_.end() && chance > 0; ++next) {
    likeliest.push_back(*next);
    chance -= ChanceOf(*next);
  }
  std::ranges::sort(likeliest);
  return likeliest;
}

double Belief::ChanceOfRegression() const {
  double chance = 0;
  for (Index commit = Graph::kGood + 1; commit < graph_.size(); ++commit) {
    chance += ChanceOf(commit) * explanations_[commit].clear_rise;
  }
  return chance;
}

double Belief::SettledChance() const {
  const Index likeliest = by_chance_.front();
  const auto can_be_told_apart = [&](Index other) {
    const auto tells = [&](Index commit) {
      return commit != nowhere() && IsBad(commit, other) != IsBad(commit, likeliest) && known_[commit].can_run();
    };
    bool can = tells(other) || tells(likeliest);  // One of these nearly always does, which spares the loop.
    for (Index commit = 0; commit < graph_.size() && !can; ++commit) {
      can = tells(commit);
    }
    return can;
  };
  double chance = 0;
  for (const Index explanation : by_chance_) {
    chance += can_be_told_apart(explanation) ? 0 : ChanceOf(explanation);
  }
  return chance;
}

// Doubt is the sum of the square roots of the chances. Unlike entropy, it still falls with each run that speaks against
// an unlikely explanation, and most runs are spent on those.
double Belief::GainFrom(Index commit) const {
  double doubt = 0, fails = 0, passes = 0, doubt_if_failed = 0, doubt_if_passed = 0;
  for (const Index index : by_chance_) {
    const Explanation& explanation = explanations_[index];
    const double rate = IsBad(commit, index) ? explanation.bad_rate : explanation.good_rate;
    doubt += std::sqrt(explanation.chance);
    fails += explanation.chance * rate;
    passes += explanation.chance * (1 - rate);
    doubt_if_failed += std::sqrt(explanation.chance * rate);
    doubt_if_passed += std::sqrt(explanation.chance * (1 - rate));
  }
  const double doubt_left = std::sqrt(fails) * doubt_if_failed + std::sqrt(passes) * doubt_if_passed;
  return doubt - doubt_left / std::sqrt(fails + passes);
}

}  // namespace assay::bisect
