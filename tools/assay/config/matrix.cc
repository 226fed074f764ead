#include "tools/assay/config/matrix.h"

#include <algorithm>

#include "tools/assay/config/values.h"

namespace assay {
namespace {

constexpr std::size_t kMaxKeys = 16;

std::string PlaceholderOf(const std::string& key) { return "{{" + key + "}}"; }

void CheckKeys(const std::vector<TomlValue>& keys) {
  if (keys.size() > kMaxKeys) {
    keys.back().Refuse(fmt::format("a matrix may have at most {} keys", kMaxKeys));
  }
  std::size_t gates = 1;
  for (const TomlValue& key : keys) {
    if (!PlaceholdersIn(PlaceholderOf(key.key())).contains(key.key())) {
      key.Refuse("a key of `matrix` starts with a letter, and has only letters, digits, _ and -");
    }
    gates *= key.Items().size();
    if (gates == 0) {
      key.Refuse(fmt::format("`{}` has no value, so the matrix would make no gate", key.key()));
    }
    CheckGateCount(key, gates);
  }
}

std::vector<Placeholders::Values> Combinations(const std::vector<TomlValue>& keys, ExpansionBudget& budget) {
  std::vector<Placeholders::Values> combinations(1);
  for (const TomlValue& key : keys) {
    std::vector<Placeholders::Value> values;
    for (const TomlValue& item : key.Items()) {
      values.push_back({item.AsText(), item.is_string() ? std::nullopt : std::optional(item)});
    }
    for (const Placeholders::Values& earlier : std::exchange(combinations, {})) {
      for (const Placeholders::Value& value : values) {
        combinations.push_back(earlier);
        combinations.back()[key.key()] = value;
        for (const auto& [word, held] : combinations.back()) {
          budget.Spend(key, word.size() + held.text.size());
        }
      }
    }
  }
  return combinations;
}

// The table's name, with a placeholder for every key.
std::string NamePattern(const TomlValue& table, const std::vector<TomlValue>& keys) {
  const bool lists_names = std::ranges::count(keys, "name", &TomlValue::key) > 0;
  const bool is_label = lists_names && !PlaceholdersIn(table.key()).contains("name");
  std::string pattern = is_label ? PlaceholderOf("name") : table.key();
  for (const TomlValue& key : keys) {
    if (!PlaceholdersIn(pattern).contains(key.key())) {
      pattern += "-" + PlaceholderOf(key.key());
    }
  }
  return pattern;
}

Placeholders::Values FitForNames(Placeholders::Values values) {
  for (auto& item : values) {
    std::ranges::replace_if(item.second.text, std::not_fn(IsNameCharacter), '_');
  }
  return values;
}

}  // namespace

std::vector<MatrixGate> GatesOfMatrix(const TomlValue& table, ExpansionBudget& budget) {
  const std::vector<TomlValue> keys = table.TableOf("matrix").Members();
  CheckKeys(keys);
  const std::string pattern = NamePattern(table, keys);
  std::vector<MatrixGate> gates;
  for (Placeholders::Values& values : Combinations(keys, budget)) {
    const std::string name = Placeholders(FitForNames(values), budget).Fill(pattern, table);
    CheckName(table, name, "gate");
    budget.Spend(table, name.size());
    values.try_emplace("name", Placeholders::Value{name, std::nullopt});
    gates.push_back({name, std::move(values)});
  }
  return gates;
}

}  // namespace assay
