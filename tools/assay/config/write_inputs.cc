#include "tools/assay/config/write_inputs.h"

#include <algorithm>

#include "tools/assay/config/config.h"
#include "tools/assay/config/toml_table.h"

namespace assay {
namespace {

constexpr std::size_t kColumns = 120;
constexpr const char* kKey = "inputs = ";

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (const auto byte = static_cast<unsigned char>(c); byte < 0x20 || byte == 0x7F) {
      quoted += fmt::format("\\u{:04X}", byte);
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

// The array, to follow `before` on its line.
std::string Array(const Strings& patterns, std::string_view before, std::string_view line_end) {
  Strings items;
  std::ranges::transform(patterns, std::back_inserter(items), Quoted);
  if (std::string one_line = "[" + Join(items) + "]"; before.size() + one_line.size() <= kColumns) {
    return one_line;
  }
  const std::string indent(before.substr(0, before.find_first_not_of(" \t")));
  Strings lines = {"["};
  for (const std::string& item : items) {
    if (lines.size() == 1 || lines.back().size() + item.size() + 2 > kColumns) {
      lines.push_back(indent + " ");
    }
    lines.back() += " " + item + ",";
  }
  lines.push_back(indent + "]");
  return Join(lines, line_end);
}

std::optional<TomlValue> Member(const TomlValue& table, std::string_view key) {
  for (const TomlValue& member : table.Members()) {
    if (member.key() == key) {
      return member;
    }
  }
  return std::nullopt;
}

TomlValue GateTable(const TomlValue& file, const std::string& gate) {
  const std::optional<TomlValue> gates = Member(file, "gate");
  const std::optional<TomlValue> table = gates ? Member(*gates, gate) : std::nullopt;
  if (!table) {
    throw Refused(fmt::format("{} has no gate '{}'", kConfigName, Printable(gate)));
  }
  return *table;
}

// All that a table says, apart from the key at `path` below it.
std::string AllBut(const TomlValue& table, const Strings& path) {
  Strings parts;
  for (const TomlValue& member : table.Members()) {
    if (member.key() != path.front()) {
      parts.push_back(Quoted(member.key()) + member.Canonical());
    } else if (path.size() > 1) {
      parts.push_back(AllBut(member, {path.begin() + 1, path.end()}));
    }
  }
  std::ranges::sort(parts);
  return "{" + Join(parts) + "}";
}

class Editor {
 public:
  Editor(std::string_view toml, const std::string& gate, const Strings& patterns)
      : toml_(toml),
        gate_(gate),
        patterns_(patterns),
        line_end_(Contains(toml, "\r\n") ? "\r\n" : "\n"),
        file_(TomlValue::Parse(toml, kConfigName)),
        table_(GateTable(file_, gate)) {}

  std::string Edited() const {
    if (HasPatterns(table_)) {
      return std::string(toml_);
    }
    std::string cause = "its table has no other key to put them beside";
    for (const std::string& text : Candidates()) {
      cause = FaultOf(text);
      if (cause.empty()) {
        return text;
      }
    }
    table_.Refuse(fmt::format("cannot write the inputs of gate '{}' ({}); put them in by hand", gate_, cause));
  }

 private:
  bool HasPatterns(const TomlValue& table) const {
    const std::optional<TomlValue> inputs = Member(table, "inputs");
    return inputs && !inputs->is_table() && inputs->StringList() == patterns_;
  }

  // Empty when the text is what was wanted.
  std::string FaultOf(const std::string& text) const {
    if (text.size() > kMaxConfigBytes) {
      return "the file would be larger than 1 MiB";
    }
    try {
      const TomlValue file = TomlValue::Parse(text, kConfigName);
      const Strings path = {"gate", gate_, "inputs"};
      const bool as_wanted = HasPatterns(GateTable(file, gate_)) && AllBut(file, path) == AllBut(file_, path);
      return as_wanted ? "" : "another key would change";
    } catch (const Refused& error) {
      return error.what();
    }
  }

  std::string_view LineBefore(std::size_t at) const {
    const std::string_view before = WithoutBom(toml_.substr(0, at));
    return before.substr(before.rfind('\n') + 1);
  }

  std::string Spliced(std::size_t begin, std::size_t end, const std::string& text) const {
    return fmt::format("{}{}{}", toml_.substr(0, begin), text, toml_.substr(end));
  }

  // The ways to write the key, of which the parser picks the one that suits how the gate is written.
  Strings Candidates() const {
    std::optional<TomlValue::Place> last;
    for (const TomlValue& member : table_.Members()) {
      const std::optional<TomlValue::Place> place = table_.PlaceOf(member, toml_);
      if (place && member.key() == "inputs") {
        return {Spliced(place->begin, place->end, Array(patterns_, LineBefore(place->begin), line_end_))};
      }
      if (place && (!last || place->end > last->end)) {
        last = place;
      }
    }
    if (!last) {
      return {};
    }
    return {OnNextLine(*last), InBraces(*last, ""), InBraces(*last, Quoted(gate_) + ".")};
  }

  // It takes the indent of the key before it, and the leading parts if that key is dotted.
  std::string OnNextLine(const TomlValue::Place& last) const {
    const std::size_t at = std::min(toml_.find_first_of("\r\n", last.end), toml_.size());
    const std::string start = std::string(LineBefore(last.key)) + kKey;
    return Spliced(at, at, line_end_ + start + Array(patterns_, start, line_end_));
  }

  std::string InBraces(const TomlValue::Place& last, const std::string& dotted) const {
    const std::string start = ", " + dotted + kKey;
    return Spliced(last.end, last.end, start + Array(patterns_, std::string(LineBefore(last.end)) + start, line_end_));
  }

  const std::string_view toml_;
  const std::string& gate_;
  const Strings& patterns_;
  const std::string line_end_;
  const TomlValue file_, table_;
};

}  // namespace

std::string InputsLine(const Strings& patterns) { return kKey + Array(patterns, kKey, "\n"); }

std::string WithInputs(std::string_view toml, const std::string& gate, const Strings& patterns) {
  return Editor(toml, gate, patterns).Edited();
}

}  // namespace assay
