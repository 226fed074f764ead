#include "engine/parity/budget.h"

#include <sys/utsname.h>

#include <algorithm>
#include <limits>

#include "engine/error.h"
#include "engine/text.h"

namespace engine {
namespace {

constexpr double kAny = std::numeric_limits<double>::infinity();

constexpr Budget kBudgets[] = {
    {"float", 1e-4, -kAny, kAny, 0,
     "llama.cpp 9222 against float64, 10 seeds of a 4-layer qwen3moe: difference 1e-5, same experts"},
    {"int8", kAny, 0.999, 0.015, 0.05,
     "llama.cpp 9222 against float64, 10 seeds of a 4-layer qwen3moe, routing forced: cosine 0.99965, KL 0.0042, 2% "
     "rerouted"},
    {"int8/qwen3moe/cpu/x86_64", kAny, 0.9993, 0.006, 0.03,
     "cpu against float, 11 models of 4 layers, routing forced: cosine 0.99977, KL 0.0017, 0.8% rerouted"},
    {"int8/llama/cpu/x86_64", kAny, 0.9998, 0.0003, 0.03,
     "cpu against float, 10 models of 2 layers, routing forced: cosine 0.99995, KL 0.000052, 0.8% rerouted"},
    {"leg", 0.01, 0.9999, kAny, 0,
     "a card's expert leg against the cpu's on an H100, 12 types: difference 0.00035, cosine 0.9999994"},
    {"float/llama/NVIDIA H100 80GB HBM3/x86_64", 1e-4, -kAny, kAny, 0,
     "cuda against float, 12 dense models of 2 to 5 layers: difference 7.7e-6"},
    {"float/qwen3/NVIDIA H100 80GB HBM3/x86_64", 1e-4, -kAny, kAny, 0,
     "cuda against float, 11 models of 2 layers: difference 1.5e-5"},
    {"int8/llama/NVIDIA H100 80GB HBM3/x86_64", kAny, 0.9998, 0.0003, 0.03,
     "cuda against float, 11 models of 2 layers, routing forced: cosine 0.99995, KL 0.000047, 0.3% rerouted"},
    {"int8/qwen3moe/NVIDIA H100 80GB HBM3/x86_64", kAny, 0.9993, 0.006, 0.03,
     "cuda against float, 12 models of 4 layers, routing forced: cosine 0.99977, KL 0.0017, 1% rerouted"},
    {"guard-float/llama/NVIDIA H100 80GB HBM3/x86_64", 0.01, 0.999999, 1e-6, 0,
     "cuda against cpu, 2 layers: difference 2.7e-6; the rest is room for depth"},
    {"guard-float/qwen3/NVIDIA H100 80GB HBM3/x86_64", 0.01, 0.999999, 1e-6, 0,
     "cuda against cpu, 2 layers: difference 6.7e-6; the rest is room for depth"},
    {"guard-int8/llama/NVIDIA H100 80GB HBM3/x86_64", kAny, 0.999, 0.015, 0.05,
     "cuda against cpu, 2 layers: difference 9.5e-7; the limits are int8's"},
    {"guard-int8/qwen3moe/NVIDIA H100 80GB HBM3/x86_64", kAny, 0.999, 0.015, 0.05,
     "cuda against cpu, 4 layers: difference 4.8e-6; the limits are int8's"},
    {"float/llama/NVIDIA H200/x86_64", 1e-4, -kAny, kAny, 0,
     "cuda against float, 12 dense models of 2 to 5 layers: difference 7.7e-6"},
    {"float/qwen3/NVIDIA H200/x86_64", 1e-4, -kAny, kAny, 0,
     "cuda against float, 11 models of 2 layers: difference 1.5e-5"},
    {"int8/llama/NVIDIA H200/x86_64", kAny, 0.9998, 0.0003, 0.03,
     "cuda against float, 11 models of 2 layers, routing forced: cosine 0.99995, KL 0.000047, 0.3% rerouted"},
    {"int8/qwen3moe/NVIDIA H200/x86_64", kAny, 0.9993, 0.006, 0.03,
     "cuda against float, 12 models of 4 layers, routing forced: cosine 0.99977, KL 0.0017, 1% rerouted"},
    {"guard-float/llama/NVIDIA H200/x86_64", 0.01, 0.999999, 1e-6, 0,
     "cuda against cpu, 2 layers: difference up to 2.4e-6; the rest is room for depth"},
    {"guard-float/qwen3/NVIDIA H200/x86_64", 0.01, 0.999999, 1e-6, 0,
     "cuda against cpu, 2 layers: difference 9.1e-6; the rest is room for depth"},
    {"guard-int8/llama/NVIDIA H200/x86_64", kAny, 0.999, 0.015, 0.05,
     "cuda against cpu, 2 layers: difference up to 2.4e-6; the limits are int8's"},
    {"guard-int8/qwen3moe/NVIDIA H200/x86_64", kAny, 0.999, 0.015, 0.05,
     "cuda against cpu, 48 layers, the cpu's routing: cosine 0.999995, KL 7.1e-6, 0.2% rerouted; the limits are "
     "int8's"},
};

std::string LongName(std::string_view use, std::string_view model_architecture, std::string_view card) {
  utsname host{};
  uname(&host);
  return fmt::format("{}/{}/{}/{}", use, model_architecture, card, static_cast<const char*>(host.machine));
}

const Budget* Measured(std::string_view name) {
  const Budget* found = std::ranges::find(kBudgets, name, &Budget::name);
  return found == std::end(kBudgets) ? nullptr : found;
}

}  // namespace

const Budget& FindBudget(std::string_view name) {
  std::string known;
  for (const Budget& budget : kBudgets) {
    if (budget.name == name) return budget;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", budget.name);
  }
  Refuse(Fault::kMissing, "unknown budget \"{}\"; known: {}", Printable(name), known);
}

const Budget& CpuBudget(std::string_view model_architecture) {
  const Budget* budget = Measured(LongName("int8", model_architecture, "cpu"));
  return budget != nullptr ? *budget : FindBudget("int8");
}

const Budget& CardBudget(std::string_view use, std::string_view model_architecture, std::string_view card) {
  const std::string name = LongName(use, model_architecture, card);
  const Budget* budget = Measured(name);
  if (budget == nullptr) Refuse(Fault::kUnavailable, "no budget was measured on this card: there is no \"{}\"", name);
  return *budget;
}

}  // namespace engine
