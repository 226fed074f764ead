#include "tools/model/backend_options.h"

#include <cstdlib>

#include "engine/guard/guard.h"

namespace model {
namespace {

using engine::spread::CardPass;

constexpr std::uint64_t kMaxThreads = 1024;

std::string ReceiptFolder(const BackendOptions& options) {
  if (!options.receipts.empty()) return options.receipts;
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", ""), std::pair("HOME", "/.cache")}) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != 0)
      return fmt::format("{}{}/assay-model", folder, below);
  }
  throw records::Refused("HOME is not set; name a folder for the guard's receipts with --receipts");
}

// A card's own row holds only where every card is of that kind.
engine::Budget GuardBudget(const BackendOptions& options, const engine::arch::Model& model,
                           const engine::spread::Cards& cards) {
  const engine::Budgets budgets = options.ReadBudgets();
  if (!options.guard.empty()) return budgets.Find(options.guard);
  const engine::Budget& stage = engine::guard::BudgetOn(*cards.front(), model, budgets);
  for (const auto& card : cards) {
    if (engine::guard::BudgetOn(*card, model, budgets) != stage) return budgets.Find(engine::guard::UseOf(model));
  }
  return stage;
}

void Announce(const CardPass& pass) {
  for (std::size_t i = 0; i < pass.plan().size(); ++i) {
    const engine::plan::Device& device = pass.plan()[i];
    if (device.Used() == 0) continue;
    const bool card = i < pass.cards().size();
    fmt::print(stderr, "{}: {} experts, {}{}{}\n", device.name, device.ExpertCount(),
               engine::FormatSize(device.Used() - device.reserve), card ? " on " + pass.cards()[i]->Info().name : "",
               card && static_cast<int>(i) >= engine::cuda::CardCount() ? ", which it shares" : "");
  }
}

std::unique_ptr<CardPass> OnCards(const BackendOptions& options, std::size_t threads,
                                  const engine::gguf::ModelFile& file, const engine::arch::Model& model) {
  PlacementOptions placement = options.placement;
  if (placement.card.empty() && !placement.tiers.empty()) throw records::Refused("--tier goes with --card");
  if (placement.tiers.size() > engine::plan::kMaxTiers) throw records::Refused("too many tiers");
  const engine::spread::Cards cards = engine::spread::OpenCards(placement.tiers.size() + 1);
  std::optional<engine::Budget> budget;
  if (options.guard != "off") budget = GuardBudget(options, model, cards);
  std::optional<engine::guard::Guard> guard;
  if (budget) guard.emplace(file, engine::guard::Settings{ReceiptFolder(options), threads});
  if (placement.card.empty()) placement.card = std::to_string(cards.front()->FreeBytes());
  auto pass = WithAdvice([&] {
    return std::make_unique<CardPass>(model, engine::arch::ReadInventory(file), placement.MakeRequest(), cards,
                                      engine::spread::Options{threads});
  });
  Announce(*pass);
  if (!guard) {
    fmt::print(stderr, "guard: off\n");
    return pass;
  }
  const engine::guard::Outcome outcome = guard->Run(model, *pass, engine::guard::Conditions::Of(*pass), *budget);
  if (outcome.comparison) {
    fmt::print(stderr, "guard: passed with cosine {:.6f} and KL {:.2g}; it ran because {}\n",
               outcome.comparison->min_cosine, outcome.comparison->max_kl, outcome.objection);
  } else {
    fmt::print(stderr, "guard: skipped on the receipt {}\n", outcome.receipt);
  }
  return pass;
}

}  // namespace

std::vector<Option> BackendOptions::Options() {
  return Joined(
      {{{"--backend", &name, "reference (float activations), cpu (threads, int8 experts) or cuda"},
        {"--threads", &threads, "Threads on the host; default: one for each processor"}},
       placement.Options(false),
       {{"--guard", &guard, "The budget of the card's guard, or off; default: that card's, or that for any card"},
        {"--receipts", &receipts, "The guard's folder; default: assay-model in the user's cache"},
        BudgetFileOption()}});
}

Option BackendOptions::BudgetFileOption() {
  return {"--budgets", &budget_file, "A file of more budgets, as `calibrate` writes"};
}

engine::Budgets BackendOptions::ReadBudgets() const {
  return budget_file.empty() ? engine::BuiltInBudgets() : engine::BuiltInBudgets().WithFile(budget_file);
}

std::string BackendOptions::DeviceName() const {
  return name == "cuda" ? engine::cuda::OpenCard(0)->Info().name : name;
}

Running BackendOptions::OpenForCalibration(const engine::gguf::ModelFile& file,
                                           const engine::arch::Model& model) const {
  if (name != "cuda") return Open(file, model);
  const engine::spread::Cards cards = engine::spread::OpenCards(1);
  const PlacementOptions whole{.card = std::to_string(cards.front()->FreeBytes())};
  return {nullptr, std::make_unique<CardPass>(model, engine::arch::ReadInventory(file), whole.MakeRequest(), cards,
                                              engine::spread::Options{engine::AvailableThreads()})};
}

Running BackendOptions::Open(const engine::gguf::ModelFile& file, const engine::arch::Model& model) const {
  if (threads > kMaxThreads) throw records::Refused(fmt::format("--threads is over the limit of {}", kMaxThreads));
  const std::size_t count = threads != 0 ? threads : engine::AvailableThreads();
  if (name == "cuda") return {nullptr, OnCards(*this, count, file, model)};
  if (name != "reference" && name != "cpu")
    throw records::Refused(
        fmt::format("unknown back end \"{}\"; known: reference, cpu, cuda", engine::Printable(name)));
  if (placement != PlacementOptions() || !guard.empty() || !receipts.empty())
    throw records::Refused("the placement and the guard are options of --backend cuda");
  Running running{name == "cpu" ? engine::CpuBackend(count) : engine::ReferenceBackend()};
  running.pass = PassOn(model, *running.backend);
  return running;
}

}  // namespace model
