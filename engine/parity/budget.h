// How far two runs of one model may differ. Budgets are data, each with the measurement that it came from: the rows of
// budgets.toml, and those of a user's own file. A row can only tighten the one that it refines, so no file that is
// added to them turns a failure into a pass.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace engine {

inline constexpr std::uint64_t kMaxBudgetFileBytes = 1 << 20;

struct Budget {
  // A use alone, such as int8, for any engine; or what DeviceBudgetName gives, for this one.
  std::string name;
  // Limits at each position. One that does not apply is infinite.
  double max_difference = INFINITY;
  double min_cosine = -INFINITY;
  double max_kl = INFINITY;
  double max_rerouted = 0;  // The share of slots whose expert the router may choose otherwise.
  std::string measurement;

  bool operator==(const Budget&) const = default;
};

// "use/model architecture/device/host architecture". The device is "cpu", or a card's name.
std::string DeviceBudgetName(std::string_view use, std::string_view model_architecture, std::string_view device);

// The row as a file of budgets has it.
std::string BudgetText(const Budget& budget);

class Budgets {
 public:
  // These and the rows of a file. Refuses a row that is looser than one of its name, or than that of its use.
  Budgets With(std::string_view text) const;
  Budgets WithFile(const std::string& path) const;

  // Null when there is none.
  const Budget* Lookup(std::string_view name) const;

  // Refuses an unknown name, and lists the known ones.
  const Budget& Find(std::string_view name) const;

  // The row that was measured on that device, or else the one of the use, which holds for any correct implementation.
  const Budget& For(std::string_view use, std::string_view model_architecture, std::string_view device) const;

 private:
  void Add(const Budget& row);

  std::vector<Budget> rows_;
};

extern const std::string_view kBuiltInBudgetsText;
const Budgets& BuiltInBudgets();

inline const Budget& FindBudget(std::string_view name) { return BuiltInBudgets().Find(name); }

// For this engine's `cpu` back end on a model with experts.
inline const Budget& CpuBudget(std::string_view model_architecture) {
  return BuiltInBudgets().For("int8", model_architecture, "cpu");
}

}  // namespace engine
