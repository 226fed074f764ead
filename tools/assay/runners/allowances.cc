#include "tools/assay/runners/allowances.h"

#include <algorithm>

namespace assay {
namespace {

std::vector<Allowance> InForce(std::vector<Allowance> allowances, std::string_view compute) {
  const std::vector<std::string_view> cards = Split(compute, '+');
  std::erase_if(allowances, [&](const Allowance& allowance) {
    const auto is_listed = [&](std::string_view card) { return Has(allowance.on, card); };
    return !allowance.on.empty() && (cards.empty() || !std::ranges::all_of(cards, is_listed));
  });
  return allowances;
}

Strings TestsOf(const std::vector<Allowance>& allowances) {
  Strings tests;
  for (const Allowance& allowance : allowances) {
    tests.push_back(allowance.test.empty() ? "*" : allowance.test);
  }
  return tests;
}

}  // namespace

Allowances::Allowances(const Rules& rules, std::string_view compute)
    : in_force_(InForce(rules.allow_skip, compute)), tests_(TestsOf(in_force_)) {}

bool Allowances::Cover(std::initializer_list<std::string_view> names, std::string_view reason) const {
  const auto takes_reason = [&](std::size_t place) {
    const std::string& wanted = in_force_[place].reason;
    return wanted.empty() || MatchesStars("*" + wanted + "*", reason);
  };
  return std::ranges::any_of(
      names, [&](std::string_view name) { return std::ranges::any_of(tests_.Naming(name), takes_reason); });
}

std::string Describe(const Allowance& allowance) {
  std::string text = allowance.test.empty() ? "any test" : allowance.test;
  if (!allowance.reason.empty()) {
    text += fmt::format(" with the reason '{}'", allowance.reason);
  }
  if (!allowance.on.empty()) {
    text += " on compute " + Join(allowance.on);
  }
  return text;
}

}  // namespace assay
