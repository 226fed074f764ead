// `{{word}}` in a gate's texts. Other languages use double braces too, so only a single word between them is a
// placeholder: `{{.Id}}` and `{{print $1}}` are text. A word with no value is refused, since it is most likely a slip;
// `{{{{word}}}}` is how to write it as text.
#pragma once

#include "tools/assay/config/expansion_limits.h"

namespace assay {

class Placeholders {
 public:
  struct Value {
    std::string text;
    std::optional<TomlValue> typed;  // For a number or a boolean.
  };
  using Values = std::map<std::string, Value, std::less<>>;

  // With no values, every text stays as it is written.
  Placeholders(Values values, ExpansionBudget& budget) : values_(std::move(values)), budget_(budget) {}

  // Refuses an unknown word at the line of `place`.
  std::string Fill(const std::string& text, const TomlValue& place) const;

  // Fills every text in a value, the keys of tables too.
  TomlValue Fill(const TomlValue& value, std::size_t depth = 0) const;

  // For a key that takes numbers or booleans: a text that is one placeholder becomes its value.
  TomlValue FillTyped(const TomlValue& value) const;

 private:
  std::string TextOf(std::string_view placeholder, std::string_view word, const TomlValue& place) const;
  TomlValue FillTable(const TomlValue& table, std::size_t depth) const;

  Values values_;
  ExpansionBudget& budget_;
};

// The words of the placeholders in a text.
NameSet PlaceholdersIn(std::string_view text);

// The text that Fill turns into this one.
std::string EscapePlaceholders(std::string_view text);

}  // namespace assay
