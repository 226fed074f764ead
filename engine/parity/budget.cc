#include "engine/parity/budget.h"

#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "engine/error.h"
#include "engine/file.h"
#include "engine/text.h"

namespace engine {
namespace {

constexpr std::size_t kMaxLineBytes = 1024;  // It bounds the depth of a dotted key, which the parser does not.
constexpr std::string_view kMeasurementKey = "measurement";

struct Limit {
  std::string_view key;
  double Budget::* value;
  double highest;  // The lowest is 0.

  bool Loosens(const Budget& row, const Budget& base) const {
    return key.starts_with("min") ? row.*value < base.*value : row.*value > base.*value;
  }
};

constexpr Limit kLimits[] = {{"max_difference", &Budget::max_difference, 1e9},
                             {"min_cosine", &Budget::min_cosine, 1},
                             {"max_kl", &Budget::max_kl, 1e9},
                             {"max_rerouted", &Budget::max_rerouted, 1}};

void ReadLimit(std::string_view key, const toml::node& node, Budget& row) {
  const Limit* limit = std::ranges::find(kLimits, key, &Limit::key);
  if (limit == std::end(kLimits)) {
    Refuse(Fault::kMalformed, "unknown key {}; known: max_difference, min_cosine, max_kl, max_rerouted, measurement",
           Printable(key));
  }
  const double value = node.is_number() ? node.value_or<double>(NAN) : NAN;
  if (!(value >= 0 && value <= limit->highest)) {
    Refuse(Fault::kOutOfRange, "{} is not a number from 0 to {:g}", key, limit->highest);
  }
  row.*limit->value = value;
}

Budget ReadRow(std::string_view name, const toml::node& node) {
  const toml::table* table = node.as_table();
  if (table == nullptr) Refuse(Fault::kMalformed, "it is not a table");
  if (Printable(name) != name) Refuse(Fault::kMalformed, "its name holds a control character");
  Budget row{.name = std::string(name), .measurement = Printable((*table)[kMeasurementKey].value_or(""))};
  for (const auto& [key, value] : *table) {
    if (key != kMeasurementKey) ReadLimit(key.str(), value, row);
  }
  if (row.measurement.empty()) Refuse(Fault::kMissing, "it does not say what measurement it came from");
  if (std::isinf(row.max_difference) && std::isinf(row.min_cosine) && std::isinf(row.max_kl)) {
    Refuse(Fault::kMissing, "it sets no limit on the logits");
  }
  return row;
}

toml::table ParseToml(std::string_view text) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (end - start > kMaxLineBytes) Refuse(Fault::kOverLimit, "a line is over the limit of {} bytes", kMaxLineBytes);
  }
  try {
    return toml::parse(WithoutBom(text));
  } catch (const toml::parse_error& error) {
    Refuse(Fault::kMalformed, "line {}: {}", error.source().begin.line, Printable(error.description()));
  }
}

void RefuseLooser(const Budget& row, const Budget& base) {
  for (const Limit& limit : kLimits) {
    if (!limit.Loosens(row, base)) continue;
    Refuse(Fault::kOutOfRange, "its {} is looser than the {:g} of \"{}\", which it may only tighten", limit.key,
           base.*limit.value, base.name);
  }
}

std::string Quoted(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

}  // namespace

std::string DeviceBudgetName(std::string_view use, std::string_view model_architecture, std::string_view device) {
  utsname host{};
  uname(&host);
  return fmt::format("{}/{}/{}/{}", use, model_architecture, device, static_cast<const char*>(host.machine));
}

std::string BudgetText(const Budget& budget) {
  std::string text = fmt::format("[{}]\n", Quoted(budget.name));
  for (const Limit& limit : kLimits) {
    if (std::isfinite(budget.*limit.value)) text += fmt::format("{} = {}\n", limit.key, budget.*limit.value);
  }
  return text + fmt::format("{} = {}\n", kMeasurementKey, Quoted(budget.measurement));
}

void Budgets::Add(const Budget& row) {
  const std::size_t slash = row.name.find('/');
  if (slash != std::string::npos) RefuseLooser(row, Find(row.name.substr(0, slash)));
  const auto earlier = std::ranges::find(rows_, row.name, &Budget::name);
  if (earlier == rows_.end()) return rows_.push_back(row);
  RefuseLooser(row, *earlier);
  *earlier = row;
}

// A table's keys are sorted, so a use comes before the rows that refine it.
Budgets Budgets::With(std::string_view text) const {
  Budgets all = *this;
  for (const auto& entry : ParseToml(text)) {
    const std::string_view name = entry.first.str();
    Within(fmt::format("line {}: budget \"{}\"", entry.second.source().begin.line, Printable(name)),
           [&] { all.Add(ReadRow(name, entry.second)); });
  }
  return all;
}

Budgets Budgets::WithFile(const std::string& path) const {
  const std::string text = ReadFile(path, kMaxBudgetFileBytes);
  return Within(path, [&] { return With(text); });
}

const Budget* Budgets::Lookup(std::string_view name) const {
  const auto found = std::ranges::find(rows_, name, &Budget::name);
  return found == rows_.end() ? nullptr : &*found;
}

const Budget& Budgets::Find(std::string_view name) const {
  if (const Budget* budget = Lookup(name)) return *budget;
  std::vector<std::string_view> names;
  for (const Budget& row : rows_) names.push_back(row.name);
  std::ranges::stable_partition(names, [](std::string_view each) { return each.find('/') == std::string_view::npos; });
  Refuse(Fault::kMissing, "unknown budget \"{}\"; known: {}", Printable(name), fmt::join(names, ", "));
}

const Budget& Budgets::For(std::string_view use, std::string_view model_architecture, std::string_view device) const {
  const Budget* measured = Lookup(DeviceBudgetName(use, model_architecture, device));
  return measured != nullptr ? *measured : Find(use);
}

const Budgets& BuiltInBudgets() {
  static const Budgets kBudgets =
      Within("engine/parity/budgets.toml", [] { return Budgets().With(kBuiltInBudgetsText); });
  return kBudgets;
}

}  // namespace engine
