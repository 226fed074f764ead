#include "tools/assay/evidence/conditions.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

using Places = std::set<std::size_t>;  // Among the rows.
using Facts = std::function<Strings(const GateResult&)>;

struct Group {
  Places rows;
  Strings facts;
};

// Puts together the facts that hold for exactly the same rows. Groups and facts are in the order of their first
// mention.
std::vector<Group> Grouped(const Results& rows, const Facts& facts_of) {
  Strings in_order;
  std::map<std::string, Places> places;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const std::string& fact : facts_of(*rows[row])) {
      if (!places.contains(fact)) {
        in_order.push_back(fact);
      }
      places[fact].insert(row);
    }
  }
  std::vector<Group> groups;
  std::map<Places, std::size_t> numbers;
  for (const std::string& fact : in_order) {
    const auto [number, is_new] = numbers.try_emplace(places[fact], groups.size());
    if (is_new) {
      groups.push_back({places[fact]});
    }
    groups[number->second].facts.push_back(fact);
  }
  return groups;
}

// A gate's rows are next to each other, and differ in their cards.
std::string RowNames(const Results& rows, const Places& places) {
  Strings names;
  for (const std::size_t row : places) {
    const auto is_same_gate = [&](std::size_t other) {
      return other < rows.size() && rows[other]->gate == rows[row]->gate;
    };
    const bool needs_card = !rows[row]->card.empty() && (is_same_gate(row - 1) || is_same_gate(row + 1));
    names.push_back(rows[row]->gate + (needs_card ? " on " + rows[row]->card : ""));
  }
  return Whole(Join(names));
}

// A long list is given by its exceptions where they are fewer.
std::string Subject(const Results& rows, const Places& places) {
  constexpr std::size_t kShortList = 10;
  if (places.size() == rows.size() && rows.size() > 1) {
    return "Every gate";
  }
  if (places.size() <= std::max(kShortList, rows.size() / 2)) {
    return RowNames(rows, places);
  }
  Places others;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!places.contains(row)) {
      others.insert(row);
    }
  }
  return "Every gate but " + RowNames(rows, others);
}

void AddLines(const Results& rows, const std::string& verb, const Facts& facts_of, Strings& lines) {
  for (const Group& group : Grouped(rows, facts_of)) {
    lines.emplace_back(Trim(fmt::format("{} {} {}", Subject(rows, group.rows), verb, Whole(Join(group.facts)))));
  }
}

Strings IfSet(bool set, const std::string& fact) { return set ? Strings{fact} : Strings(); }

}  // namespace

std::string DateCell(const GateResult& result) {
  const auto time = static_cast<std::time_t>(result.finished_us / 1'000'000);
  return time <= 0 ? "" : fmt::format("{:%Y-%m-%d %H:%M}", fmt::gmtime(time));
}

std::string DurationCell(const GateResult& result) {
  constexpr double kMinute = 60;
  if (!std::isfinite(result.seconds) || result.seconds <= 0) {
    return "";
  }
  if (result.seconds < 10 * kMinute) {
    return fmt::format("{:.{}f} s", result.seconds, result.seconds < 10 ? 2 : 0);
  }
  return fmt::format("{:.0f} min", result.seconds / kMinute);
}

Strings ConditionNotes(const Results& rows) {
  const auto in_place = [](const GateResult& row) { return IfSet(row.in_place, "in_place"); };
  const auto shared_card = [](const GateResult& row) { return IfSet(row.shared_card, "--share-card"); };
  const auto unobserved = [](const GateResult& row) { return IfSet(!row.unobserved.empty(), row.unobserved); };
  const auto strict = [](const GateResult& row) { return IfSet(row.strict, ""); };
  const auto seed = [](const GateResult& row) {
    return IfSet(row.strict && row.verdict == Verdict::kFail, fmt::format("--strict-seed {}", row.strict_seed));
  };
  const auto not_strict = [](const GateResult& row) { return IfSet(!row.not_strict.empty(), row.not_strict); };
  const auto unwatched = [](const GateResult& row) { return IfSet(!row.unwatched.empty(), row.unwatched); };
  Strings notes;
  AddLines(rows, "ran strictly", strict, notes);
  AddLines(rows, "failed with", seed, notes);
  AddLines(rows, "not wholly strict:", not_strict, notes);
  AddLines(rows, "not watched on the card:", unwatched, notes);
  AddLines(rows, "ran in the author's own tree, with", in_place, notes);
  AddLines(rows, "ran beside other programs on the card, with", shared_card, notes);
  AddLines(rows, "not observed:", unobserved, notes);
  AddLines(rows, "read files that git ignores:", &GateResult::ignored, notes);
  return notes;
}

Strings FileItems(const Results& rows) {
  Strings items;
  AddLines(rows, "read", &GateResult::files, items);
  return items;
}

Strings ToolchainItems(const Results& rows) {
  Strings items;
  AddLines(rows, "used", &GateResult::toolchain, items);
  AddLines(rows, "fetched", &GateResult::fetched, items);
  return items;
}

}  // namespace assay
