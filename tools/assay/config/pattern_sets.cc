#include "tools/assay/config/pattern_sets.h"

#include <algorithm>

#include "tools/assay/config/values.h"

namespace assay {
namespace {

// "@NAME", "!@NAME", or "@@NAME" for the pattern "@NAME".
struct Reference {
  std::string name;
  bool negated = false, escaped = false;

  static Reference In(std::string_view pattern) {
    const bool negated = Consume(pattern, "!");
    const bool marked = Consume(pattern, "@");
    const bool escaped = Consume(pattern, "@");
    return marked && IsName(pattern) ? Reference{std::string(pattern), negated, escaped} : Reference();
  }

  bool is_set() const { return !name.empty() && !escaped; }
};

// Turning a negation round would take in files that neither list names.
TomlValue Negated(const TomlValue& pattern, const TomlValue& use) {
  if (pattern.String().starts_with('!')) {
    use.Refuse(fmt::format("'{}' negates a set that has a negated pattern, '{}'", use.String(), pattern.String()));
  }
  return pattern.WithText("!" + pattern.String());
}

}  // namespace

PatternSets::PatternSets(const TomlValue& file, ExpansionBudget& budget) : sets_(file.Find("inputs")), budget_(budget) {
  for (const TomlValue& set : file.TableOf("inputs").Members()) {
    CheckName(set, set.key(), "set");
    PatternsOf(set, Placeholders({}, budget), {set.key()});
  }
}

TomlValue PatternSets::Expand(const TomlValue& list, const Placeholders& placeholders) const {
  if (!sets_) {
    return placeholders.Fill(list);
  }
  std::vector<TomlValue> patterns = PatternsOf(list, placeholders, {});
  // A digest tells a lone pattern from a list of one.
  const bool is_lone_pattern = list.is_string() && !Reference::In(placeholders.Fill(list.String(), list)).is_set();
  return is_lone_pattern ? patterns.front() : list.WithItems(std::move(patterns));
}

std::vector<TomlValue> PatternSets::PatternsOf(const TomlValue& list, const Placeholders& placeholders,
                                               const Strings& chain) const {
  std::vector<TomlValue> patterns;
  for (const TomlValue& item : list.Items()) {
    std::ranges::move(PatternsOfItem(item, placeholders, chain), std::back_inserter(patterns));
  }
  return patterns;
}

std::vector<TomlValue> PatternSets::PatternsOfItem(const TomlValue& item, const Placeholders& placeholders,
                                                   Strings chain) const {
  const std::string text = placeholders.Fill(item.String(), item);
  budget_.Spend(item, text.size());
  const Reference reference = Reference::In(text);
  if (!reference.is_set()) {
    return {item.WithText(reference.escaped ? ReplaceAll(text, "@@", "@") : text)};
  }
  const TomlValue set = FollowReference(item, reference.name, *sets_, "set", chain);
  chain.push_back(reference.name);
  std::vector<TomlValue> patterns = PatternsOf(set, placeholders, chain);
  if (reference.negated) {
    std::ranges::transform(patterns, patterns.begin(),
                           [&](const TomlValue& pattern) { return Negated(pattern, item); });
  }
  return patterns;
}

}  // namespace assay
