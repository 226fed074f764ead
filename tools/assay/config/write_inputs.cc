#include "tools/assay/config/write_inputs.h"

#include <algorithm>

#include "tools/assay/config/config.h"
#include "tools/assay/config/expand.h"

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

// All that a file says once it is expanded, with the inputs of one gate set apart.
struct Meaning {
  Meaning(const TomlValue& file, const std::string& gate) {
    for (const TomlValue& section : file.Members()) {
      if (section.key() != "gate") {
        rest.insert(Quoted(section.key()) + section.Canonical());
      }
    }
    Expansion expansion(file);
    has_placeholders = expansion.has_placeholders();
    for (const TomlValue& table : expansion.Gates()) {
      AddGate(table, table.key() == gate);
    }
  }

  void AddGate(const TomlValue& table, bool is_wanted) {
    has_gate = has_gate || is_wanted;
    std::vector<TomlValue> members = table.Members();
    if (const std::optional<TomlValue> own = table.Find("inputs"); is_wanted && own) {
      inputs = own->StringList();
      std::erase_if(members, [](const TomlValue& member) { return member.key() == "inputs"; });
    }
    rest.insert("gate " + Quoted(table.key()) + table.WithMembers(members).Canonical());
  }

  bool has_gate = false, has_placeholders = false;
  std::optional<Strings> inputs;
  NameSet rest;
};

class Editor {
 public:
  Editor(std::string_view toml, const std::string& gate, const Strings& patterns)
      : toml_(toml),
        gate_(gate),
        wanted_(patterns),
        line_end_(Contains(toml, "\r\n") ? "\r\n" : "\n"),
        file_(TomlValue::Parse(toml, kConfigName)),
        before_(file_, gate),
        patterns_(patterns) {
    if (before_.has_placeholders) {
      std::ranges::transform(wanted_, patterns_.begin(), EscapePlaceholders);
    }
  }

  std::string Edited() const {
    if (!before_.has_gate) {
      throw Refused(fmt::format("{} has no gate '{}'", kConfigName, Printable(gate_)));
    }
    if (before_.inputs == wanted_) {
      return std::string(toml_);
    }
    const TomlValue gates = file_.TableOf("gate");
    const std::optional<TomlValue> table = gates.Find(gate_);
    std::string cause;
    for (const std::string& text : table ? Candidates(*table) : Strings{InNewTable()}) {
      cause = FaultOf(text);
      if (cause.empty()) {
        return text;
      }
    }
    table.value_or(gates).Refuse(
        fmt::format("cannot write the inputs of gate '{}' ({}); put them in by hand", gate_, cause));
  }

 private:
  // Empty when the text is what was wanted.
  std::string FaultOf(const std::string& text) const {
    if (text.size() > kMaxConfigBytes) {
      return "the file would be larger than 1 MiB";
    }
    try {
      const Meaning after(TomlValue::Parse(text, kConfigName), gate_);
      return after.inputs == wanted_ && after.rest == before_.rest ? "" : "another key would change";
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
  Strings Candidates(const TomlValue& table) const {
    std::optional<TomlValue::Place> last;
    for (const TomlValue& member : table.Members()) {
      const std::optional<TomlValue::Place> place = table.PlaceOf(member, toml_);
      if (place && member.key() == "inputs") {
        return {Spliced(place->begin, place->end, Array(patterns_, LineBefore(place->begin), line_end_))};
      }
      if (place && (!last || place->end > last->end)) {
        last = place;
      }
    }
    if (!last) {
      return {UnderHeader(table), InEmptyBraces(table), InNewTable()};
    }
    return {OnNextLine(*last), InBraces(*last, ""), InBraces(*last, Quoted(gate_) + ".")};
  }

  std::string KeyLine() const { return kKey + Array(patterns_, kKey, line_end_); }

  std::string UnderHeader(const TomlValue& table) const {
    const std::size_t start = Split(toml_, '\n').at(table.line() - 1).data() - toml_.data();
    const std::size_t at = std::min(toml_.find_first_of("\r\n", start), toml_.size());
    return Spliced(at, at, line_end_ + KeyLine());
  }

  std::string InEmptyBraces(const TomlValue& table) const {
    const TomlValue::Place place = file_.TableOf("gate").PlaceOf(table, toml_).value_or(TomlValue::Place());
    return Spliced(place.begin, place.end, "{ " + KeyLine() + " }");
  }

  // A gate of a matrix gets a table of its own, which amends it alone.
  std::string InNewTable() const {
    const std::string key = gate_.find_first_of(".+") == std::string::npos ? gate_ : Quoted(gate_);
    const std::string gap = toml_.ends_with('\n') ? line_end_ : line_end_ + line_end_;
    return fmt::format("{0}{1}[gate.{2}]{3}{4}{3}", toml_, gap, key, line_end_, KeyLine());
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
  const Strings& wanted_;
  const std::string line_end_;
  const TomlValue file_;
  const Meaning before_;
  Strings patterns_;  // As the file must spell them.
};

}  // namespace

std::string InputsLine(const Strings& patterns) { return kKey + Array(patterns, kKey, "\n"); }

std::string WithInputs(std::string_view toml, const std::string& gate, const Strings& patterns) {
  return Editor(toml, gate, patterns).Edited();
}

}  // namespace assay
