// Writes out what assay.toml says only once: `[build]`, `[defaults]`, templates, matrices, placeholders and sets. It
// works on TOML values, before any gate is read, so a gate has the same definition however the file arrives at it, and
// each value keeps the line on which it was written.
#pragma once

#include "tools/assay/config/pattern_sets.h"

namespace assay {

class Expansion {
 public:
  // Checks every template and set, used or not.
  explicit Expansion(const TomlValue& file);
  Expansion(const Expansion&) = delete;

  // A table for each gate, under the gate's name and in the file's order.
  std::vector<TomlValue> Gates();

  // A list of patterns outside the gates, with its sets written out.
  TomlValue Patterns(const TomlValue& list);

  // Whether `{{word}}` is a placeholder. In a file that shares nothing between gates, it is text.
  bool has_placeholders() const { return has_placeholders_; }

 private:
  // A gate whose placeholders are still to be filled.
  struct Draft {
    TomlValue written;  // The table that it comes from.
    TomlValue table;    // With all that it inherits, under the gate's name.
    Placeholders::Values values;
  };
  std::vector<Draft> Drafts();
  std::vector<Draft> Amended(const std::vector<Draft>& drafts);
  TomlValue Filled(const Draft& draft);
  TomlValue Inherited(TomlValue base, const TomlValue& table, const Strings& chain);
  TomlValue Merged(const TomlValue& base, const TomlValue& table, bool is_gate = true);
  TomlValue Defaults();

  const TomlValue file_;
  const bool has_placeholders_;
  ExpansionBudget budget_;
  const PatternSets sets_;
};

}  // namespace assay
