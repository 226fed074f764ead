// `calibrate`: a device's own budgets, measured on generated models and added to a file.
#include <filesystem>

#include "engine/parity/calibration.h"
#include "fixtures/opened.h"
#include "tools/model/backend_options.h"

namespace model {
namespace {

constexpr std::uint64_t kFewestSeeds = 3;
constexpr std::uint64_t kMostSeeds = 1000;
constexpr std::uint64_t kFirstSeed = 100;  // Past those of the gates, which thus try the rows on other weights.

struct Arguments {
  std::string out;
  std::string only;
  std::uint64_t seeds = 10;
  BackendOptions backend{"cuda"};
};

engine::Budget Calibrate(const Arguments& arguments, fixtures::ModelSpec spec, const engine::Budget& general,
                         const std::string& name) {
  engine::Calibration calibration(general);
  for (spec.seed = kFirstSeed; spec.seed < kFirstSeed + arguments.seeds; ++*spec.seed) {
    const fixtures::Opened opened(BuildModel(spec));
    calibration.Measure(opened.model, *arguments.backend.OpenForCalibration(opened.file, opened.model).pass,
                        *spec.seed);
  }
  return calibration.Row(name, fmt::format("{} against float, {} models of {} layers{}", arguments.backend.name,
                                           arguments.seeds, spec.layers, spec.experts == 0 ? "" : ", routing forced"));
}

std::vector<fixtures::ModelSpec> ChosenModels(const std::string& only) {
  std::vector<fixtures::ModelSpec> specs = fixtures::SmallModels();
  if (only.empty()) return specs;
  std::string known;
  for (const fixtures::ModelSpec& spec : specs) {
    if (spec.name == only) return {spec};
    known += (known.empty() ? "" : ", ") + spec.name;
  }
  throw records::Refused(fmt::format("unknown model \"{}\"; known: {}", engine::Printable(only), known));
}

int Run(const Arguments& arguments) {
  if (arguments.seeds < kFewestSeeds || arguments.seeds > kMostSeeds) {
    throw records::Refused(fmt::format("--seeds is from {} to {}", kFewestSeeds, kMostSeeds));
  }
  if (arguments.backend.name == "reference")
    throw records::Refused("the reference is what the others are measured against");
  const bool exists = std::filesystem::exists(arguments.out);
  const std::string before = exists ? engine::ReadFile(arguments.out, engine::kMaxBudgetFileBytes) : "";
  const engine::Budgets known = engine::Within(arguments.out, [&] { return engine::BuiltInBudgets().With(before); });
  const std::string device = arguments.backend.DeviceName();

  std::string added;
  for (const fixtures::ModelSpec& spec : ChosenModels(arguments.only)) {
    const char* use = spec.experts == 0 ? "float" : "int8";
    const std::string name = engine::DeviceBudgetName(use, spec.architecture, device);
    if (known.Lookup(name) != nullptr) {
      fmt::print(stderr, "{} already has a row, built in or in {}, which is kept\n", name, arguments.out);
    } else {
      added += "\n" + BudgetText(Calibrate(arguments, spec, known.Find(use), name));
    }
  }
  if (added.empty()) return records::kExitPass;
  const std::string last_newline = before.empty() || before.ends_with('\n') ? "" : "\n";
  engine::WriteFile(exists ? std::filesystem::canonical(arguments.out).string() : arguments.out,
                    before + last_newline + added);
  fmt::print("added to {}:\n{}", arguments.out, added);
  return records::kExitPass;
}

}  // namespace

Command CalibrateCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"calibrate",
          "Measure this device's own budgets on generated models, and add them to a file",
          "assay-model calibrate --out budgets.toml",
          {{"--out", &arguments->out, "The file of budgets; what it already holds is kept", true},
           {"--backend", &arguments->backend.name, "cuda, for the first visible card, or cpu"},
           {"--seeds", &arguments->seeds, "Models of each architecture"},
           {"--model", &arguments->only, "Only this one: llama-dense, llama-moe, qwen3-dense or qwen3-moe"}},
          [arguments] { return Run(*arguments); }};
}

}  // namespace model
