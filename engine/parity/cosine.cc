#include "engine/parity/cosine.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace engine {
namespace {

using Pairs = std::span<const LogitPair>;

// A group reaches this many median deviations from its median, which for a normal spread is 8 standard deviations.
constexpr double kReachInDeviations = 12;
// Logits are in nats. Values that are closer than this are of like size, however tightly they cluster.
constexpr double kLeastReach = 8;
constexpr double kLeastOffset = 1;
constexpr std::size_t kSmallestGroup = 16;  // Fewer values have no spread to speak of.

// At least half of the values that it was found among.
struct Group {
  double median;
  double reach;
  bool Holds(double value) const { return std::abs(value - median) <= reach; }
};

double Median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

Group LargestGroup(Pairs pairs) {
  std::vector<double> values(pairs.size());
  std::ranges::transform(pairs, values.begin(), &LogitPair::reference);
  const double median = Median(values);
  for (double& value : values) value = std::abs(value - median);
  return {median, std::max(kReachInDeviations * Median(values), kLeastReach)};
}

// Of the two sides less their centres, each with one more dimension in which every token has `offset`.
double Cosine(Pairs pairs, double our_centre = 0, double reference_centre = 0, double offset = 0) {
  const double shared = offset * offset * static_cast<double>(pairs.size());
  double dot = shared;
  double our_squares = shared;
  double reference_squares = shared;
  for (const LogitPair& pair : pairs) {
    const double a = pair.ours - our_centre;
    const double b = pair.reference - reference_centre;
    dot += a * b;
    our_squares += a * a;
    reference_squares += b * b;
  }
  return dot / std::sqrt(our_squares * reference_squares);
}

double Mean(Pairs pairs, float LogitPair::* side) {
  double sum = 0;
  for (const LogitPair& pair : pairs) sum += pair.*side;
  return sum / static_cast<double>(pairs.size());
}

// Budgets were measured on plain cosines, which a modest offset helps. So the offset counts here too, up to the reach.
double CosineWithin(const Group& group, Pairs members) {
  const double offset = std::clamp(std::abs(group.median), kLeastOffset, group.reach);
  return Cosine(members, Mean(members, &LogitPair::ours), Mean(members, &LogitPair::reference), offset);
}

}  // namespace

double LowestCosine(Pairs row) {
  double lowest = Cosine(row);
  std::vector<LogitPair> left(row.begin(), row.end());
  while (left.size() >= kSmallestGroup) {
    const Group group = LargestGroup(left);
    const auto members = std::ranges::partition(left, [&](LogitPair pair) { return !group.Holds(pair.reference); });
    const bool ordinary_row = members.size() == row.size() && group.Holds(0);
    if (!ordinary_row) lowest = std::min(lowest, CosineWithin(group, members));
    left.erase(members.begin(), members.end());
  }
  return lowest;
}

}  // namespace engine
