#include "tools/assay/runners/doctest_filter.h"

#include <algorithm>
#include <cctype>

#include "tools/assay/base/glob.h"

namespace assay {
namespace {

struct Field {
  std::string_view option, brief;
  std::string DoctestCase::* text;
};

constexpr std::array kFields = std::to_array<Field>({{"source-file", "sf", &DoctestCase::file},
                                                     {"test-suite", "ts", &DoctestCase::suite},
                                                     {"test-case", "tc", &DoctestCase::name}});

std::string Lowered(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

// A backslash keeps a comma in a pattern. Only `*` and `?` are special, and case does not matter.
void AddPatterns(std::string_view list, Strings& patterns) {
  std::string pattern;
  const auto end_pattern = [&] {
    if (!pattern.empty()) {
      patterns.push_back(Lowered(std::exchange(pattern, "")));
    }
  };
  while (!list.empty()) {
    const bool is_escaped = (list.starts_with("\\,") || list.starts_with("\\\\")) && Consume(list, "\\");
    const char c = list.front();
    list.remove_prefix(1);
    if (c == ',' && !is_escaped) {
      end_pattern();
    } else {
      pattern += Contains("[]\\", {&c, 1}) ? std::string{'\\', c} : std::string{c};
    }
  }
  end_pattern();
}

bool AnyMatches(const Strings& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return MatchName(pattern, text); });
}

}  // namespace

DoctestFilter::DoctestFilter(const Strings& arguments) {
  for (std::size_t place = 0; place < kFields.size(); ++place) {
    const Field& field = kFields[place];
    const std::string exclude = fmt::format("{}-exclude", field.option), brief = fmt::format("{}e", field.brief);
    for (const std::string& argument : arguments) {
      AddPatterns(DoctestOption(argument, field.option, field.brief).value_or(""), patterns_[place].included);
      AddPatterns(DoctestOption(argument, exclude, brief).value_or(""), patterns_[place].excluded);
    }
  }
}

bool DoctestFilter::Selects(const DoctestCase& test) const {
  for (std::size_t place = 0; place < kFields.size(); ++place) {
    const auto& [included, excluded] = patterns_[place];
    if (included.empty() && excluded.empty()) {
      continue;
    }
    const std::string text = Lowered(test.*kFields[place].text);
    const bool is_included = included.empty() || AnyMatches(included, text);
    if (!is_included || AnyMatches(excluded, text)) {
      return false;
    }
  }
  return true;
}

bool DoctestFilter::empty() const {
  return std::ranges::all_of(patterns_,
                             [](const Patterns& field) { return field.included.empty() && field.excluded.empty(); });
}

std::size_t DoctestFilter::ExactNames() const {
  DoctestFilter rest = *this;
  const Strings names = std::exchange(rest.patterns_.back().included, {});
  const bool has_wildcard = Join(names).find_first_of("*?") != std::string::npos;
  return rest.empty() && !has_wildcard ? names.size() : 0;
}

// They are kept in halves, or every program that holds this file would pass for doctest's.
Strings DoctestMarks() { return {Join({"unskipped test cases", "passing"}, " "), Join({"_ZN7", "doctest"}, "")}; }

bool HasDoctestSwitch(const Strings& arguments, std::string_view name, std::string_view brief) {
  return std::ranges::any_of(arguments, [&](const std::string& argument) {
    const std::string with_value = Contains(argument, "=") ? argument : argument + "=1";
    const std::string value(DoctestOption(with_value, name, brief).value_or("0"));
    return Has({"1", "true", "on", "yes"}, Lowered(value));
  });
}

std::optional<std::string_view> DoctestOption(std::string_view argument, std::string_view name,
                                              std::string_view brief) {
  if (!argument.starts_with('-') || !Contains(argument, "=")) {
    return std::nullopt;
  }
  argument.remove_prefix(argument.find_first_not_of('-'));
  Consume(argument, "dt-");
  const std::size_t equals = argument.find('=');
  const std::string_view key = argument.substr(0, equals);
  return key == name || key == brief ? std::optional(argument.substr(equals + 1)) : std::nullopt;
}

}  // namespace assay
