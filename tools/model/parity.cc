// `parity` and `check`, which differ only in where their two sides come from.
#include "engine/parity/npy.h"
#include "engine/parity/reference_set.h"
#include "tools/model/backend_options.h"
#include "tools/model/describe.h"

namespace model {
namespace {

struct Arguments {
  std::string run;
  std::string reference;
  std::string budget = "float";
  bool json = false;
  BackendOptions backend{"reference"};

  Option BudgetOption() { return {"--budget", &budget, "float, or int8 where either side has int8 activations"}; }
  Option JsonOption() { return {"--json", &json, "Print one parity record"}; }
};

int Report(const Arguments& arguments, const engine::Comparison& comparison, const engine::Budget& budget) {
  const records::Parity record = Describe(comparison, arguments.run, arguments.reference, budget);
  if (arguments.json) {
    fmt::print("{}\n", records::Write(record));
    return records::ExitCode(record.verdict);
  }
  const auto figure = [](const char* name, double worst, const char* side, double limit) {
    if (std::isnan(worst)) return;
    fmt::print("{:<12}{:<14.7g}{}\n", name, worst,
               std::isfinite(limit) ? fmt::format("{} {:g}", side, limit) : "no limit");
  };
  fmt::print("{:<12}{}, from {}\n", "budget", budget.name, budget.measurement);
  fmt::print("{:<12}{}, {} outside the budget\n", "positions", record.positions, record.broken);
  if (comparison.masked != 0) fmt::print("{:<12}{} logits on both sides, left out\n", "masked", comparison.masked);
  figure("difference", record.max_difference, "at most", budget.max_difference);
  figure("cosine", record.min_cosine, "at least", budget.min_cosine);
  figure("KL", record.max_kl, "at most", budget.max_kl);
  if (record.slots != 0) {
    figure("rerouted", static_cast<double>(record.rerouted) / static_cast<double>(record.slots), "at most",
           budget.max_rerouted);
  }
  fmt::print("{}{}{}\n", records::Name(record.verdict), record.reason.empty() ? "" : ": ", record.reason);
  if (record.broken != 0 && record.slots == 0 && budget.max_rerouted > 0) {
    fmt::print("With experts, this budget holds only for equal routing: see `logits --routing`, or `check`.\n");
  }
  return records::ExitCode(record.verdict);
}

int RunParity(const Arguments& arguments) {
  const engine::Budget budget = arguments.backend.ReadBudgets().Find(arguments.budget);
  const engine::Array<float> run = engine::ReadNpy<float>(arguments.run);
  const engine::Array<float> reference = engine::ReadNpy<float>(arguments.reference);
  return Report(arguments,
                engine::Within(arguments.run + " and " + arguments.reference,
                               [&] { return CompareLogits(run, reference, budget); }),
                budget);
}

int RunCheck(const Arguments& arguments) {
  const engine::Budget budget = arguments.backend.ReadBudgets().Find(arguments.budget);
  const engine::gguf::ModelFile file(arguments.run);
  const engine::arch::Model model(file);
  const engine::ReferenceSet set = engine::ReadReferenceSet(arguments.reference, file);
  const Running running = arguments.backend.Open(file, model);
  const engine::Comparison comparison =
      engine::Within(arguments.reference, [&] { return CheckAgainst(set, model, *running.pass, budget); });
  if (!arguments.json) fmt::print("{:<12}{}\n", "against", engine::Printable(set.engine));
  return Report(arguments, comparison, budget);
}

}  // namespace

Command ParityCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"parity",
          "Compare two files of logits, from any engine, position by position",
          "assay-model parity mine.npy reference.npy --budget int8",
          {{"A", &arguments->run, "The logits under test: a .npy of [positions, vocabulary]"},
           {"B", &arguments->reference, "The reference"},
           arguments->BudgetOption(),
           arguments->backend.BudgetFileOption(),
           arguments->JsonOption()},
          [arguments] { return RunParity(*arguments); }};
}

Command CheckCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      "check", "Run a model against a reference set that another engine dumped, with its routing forced",
      "assay-model check model.gguf dump/ --budget int8",
      Joined({{{"FILE", &arguments->run, "A GGUF file, or any shard of a split one"},
               {"SET", &arguments->reference, "A folder with manifest.json, tokens.npy, logits.npy and routing.npy"},
               arguments->BudgetOption(),
               arguments->JsonOption()},
              arguments->backend.Options()}),
      [arguments] { return RunCheck(*arguments); }};
}

}  // namespace model
