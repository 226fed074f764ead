#include "tools/assay/config/expand.h"

#include <algorithm>

#include "tools/assay/config/matrix.h"

namespace assay {
namespace {

// A gate adds to the tables that it inherits under these keys. It replaces every other value.
const Strings kMergedKeys = {"env", "allow_skip", "matrix"};
const Strings kPatternKeys = {"inputs", "outputs"};
const Strings kTypedKeys = {"gpus",         "min_tests", "not_measured_exits", "timeout", "build_timeout",
                            "wait_timeout", "exclusive", "in_place",           "observe", "observe_build"};

std::optional<TomlValue> FindAny(const TomlValue& table, const Strings& keys) {
  for (const std::string& key : keys) {
    if (std::optional<TomlValue> member = table.Find(key)) {
      return member;
    }
  }
  return std::nullopt;
}

bool SharesAnything(const TomlValue& file) {
  const auto shares = [](const TomlValue& gate) { return FindAny(gate, {"extends", "matrix", "lanes"}).has_value(); };
  return FindAny(file, {"defaults", "template", "inputs"}) ||
         std::ranges::any_of(file.TableOf("gate").Members(), shares);
}

// A table without these may add keys to the gate of its name that a matrix makes.
bool DeclaresAGate(const TomlValue& table) { return FindAny(table, {"command", "extends", "matrix"}).has_value(); }

}  // namespace

Expansion::Expansion(const TomlValue& file)
    : file_(file), has_placeholders_(SharesAnything(file)), sets_(file, budget_) {
  for (const TomlValue& table : file.TableOf("template").Members()) {
    Inherited(table.WithMembers({}), table, {table.key()});
  }
}

std::vector<TomlValue> Expansion::Gates() {
  std::vector<TomlValue> gates;
  for (const Draft& draft : Amended(Drafts())) {
    CheckGateCount(draft.written, gates.size() + 1);
    gates.push_back(Filled(draft));
  }
  return gates;
}

TomlValue Expansion::Patterns(const TomlValue& list) { return sets_.Expand(list, Placeholders({}, budget_)); }

TomlValue Expansion::Defaults() {
  const TomlValue defaults = file_.TableOf("defaults");
  if (const std::optional<TomlValue> key = FindAny(defaults, {"extends", "matrix"})) {
    key->Refuse(fmt::format("`{}` belongs in a gate or a template, not in [defaults]", key->key()));
  }
  const std::optional<TomlValue> build = file_.TableOf("build").Find("command");
  return build ? Merged(file_.WithMembers({build->WithKey("build")}), defaults) : defaults;
}

// The result has the key and the line of `table`. An empty table in it clears the inherited one.
TomlValue Expansion::Merged(const TomlValue& base, const TomlValue& table, bool is_gate) {
  std::vector<TomlValue> members = base.Members();
  std::map<std::string, std::size_t> places;
  for (const TomlValue& member : members) {
    budget_.Spend(table, member.key().size());
    places.emplace(member.key(), places.size());
  }
  for (const TomlValue& member : table.Members()) {
    budget_.Spend(member, member.key().size());
    const auto place = places.find(member.key());
    if (place == places.end()) {
      members.push_back(member);
      continue;
    }
    TomlValue& inherited = members[place->second];
    const bool may_merge = !is_gate || Has(kMergedKeys, member.key());
    const bool adds = may_merge && inherited.is_table() && member.is_table() && !member.Members().empty();
    inherited = adds ? Merged(inherited, member, false) : member;
  }
  return table.WithMembers(std::move(members));
}

// `base`, then each template that the table extends, then the table's own keys.
TomlValue Expansion::Inherited(TomlValue base, const TomlValue& table, const Strings& chain) {
  for (const TomlValue& use : table.ItemsOf("extends")) {
    budget_.Spend(use, use.String().size());
    const TomlValue parent = FollowReference(use, use.String(), file_.TableOf("template"), "template", chain);
    Strings longer = chain;
    longer.push_back(parent.key());
    base = Inherited(base, parent, longer);
  }
  return Merged(base, table);
}

std::vector<Expansion::Draft> Expansion::Drafts() {
  const TomlValue defaults = Defaults();
  std::vector<Draft> drafts;
  for (const TomlValue& table : file_.TableOf("gate").Members()) {
    const TomlValue whole = Inherited(defaults, table, {});
    for (MatrixGate& gate : GatesOfMatrix(whole, budget_)) {
      drafts.push_back({table, whole.WithKey(gate.name), std::move(gate.values)});
    }
    // Each gate may have one more draft, which amends it.
    CheckGateCount(table, drafts.size() / 2);
  }
  return drafts;
}

// Leaves one draft of each name. A table that only amends a gate of a matrix joins that gate, in the matrix's place.
std::vector<Expansion::Draft> Expansion::Amended(const std::vector<Draft>& drafts) {
  std::map<std::string, const Draft*> declared;
  for (const Draft& draft : drafts) {
    if (DeclaresAGate(draft.written) && !declared.emplace(draft.table.key(), &draft).second) {
      draft.written.Refuse(fmt::format("the gate '{}' is declared twice; the first time is at line {}",
                                       draft.table.key(), declared.at(draft.table.key())->written.line()));
    }
  }
  std::vector<Draft> amended;
  for (const Draft& draft : drafts) {
    if (!DeclaresAGate(draft.written) && declared.contains(draft.table.key())) {
      continue;
    }
    amended.push_back(draft);
    const std::optional<TomlValue> own = file_.TableOf("gate").Find(draft.table.key());
    if (own && DeclaresAGate(draft.written) && !DeclaresAGate(*own)) {
      amended.back().table = Merged(draft.table, *own);
    }
  }
  return amended;
}

TomlValue Expansion::Filled(const Draft& draft) {
  const Placeholders placeholders(has_placeholders_ ? draft.values : Placeholders::Values(), budget_);
  std::vector<TomlValue> members;
  for (const TomlValue& member : draft.table.Members()) {
    if (Has(kPatternKeys, member.key())) {
      members.push_back(sets_.Expand(member, placeholders));
    } else if (Has(kTypedKeys, member.key())) {
      members.push_back(placeholders.FillTyped(member));
    } else if (!Has({"extends", "matrix"}, member.key())) {
      members.push_back(placeholders.Fill(member));
    }
  }
  return draft.table.WithMembers(std::move(members));
}

}  // namespace assay
