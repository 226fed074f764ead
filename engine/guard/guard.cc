#include "engine/guard/guard.h"

#include <filesystem>

#include "engine/guard/hash_cache.h"
#include "engine/hash.h"
#include "engine/run/session.h"

namespace engine::guard {
namespace {

constexpr std::size_t kPromptTokens = 16;

void Extend(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

// With the processor's routing, and the card's own judged apart.
Comparison Compare(const arch::Model& model, Pass& pass, const Budget& budget, std::size_t threads) {
  std::vector<std::int32_t> prompt(std::min({kPromptTokens, pass.context(), model.context}));
  for (std::size_t i = 0; i < prompt.size(); ++i)
    prompt[i] = static_cast<std::int32_t>((2 * i + 1) * model.embedding.rows / (2 * prompt.size()));
  const Outputs reference = Session(model, *CpuBackend(threads)).Run(prompt);
  return CompareRuns(Session(model, pass), prompt, reference, budget);
}

}  // namespace

Key ConditionsOf(const spread::CardPass& pass) {
  Key key;
  for (const auto& card : pass.cards()) {
    const cuda::CardInfo info = card->Info();
    Extend(key["card"], info.name + " " + info.uuid);
    key["driver"] = fmt::format("CUDA {}; {}", info.cuda_driver, info.module);
  }
  // A card's experts are not vouched for by a run in which it had none.
  for (const plan::Device& device : pass.plan()) {
    if (device.ExpertCount() != 0) Extend(key["placement"], device.name + " " + device.forms.to_string());
  }
  return key;
}

Outcome Guard(const gguf::ModelFile& file, const arch::Model& model, Pass& pass, Key conditions, const Budget& budget,
              const Settings& settings) {
  std::error_code error;
  std::filesystem::create_directories(settings.folder, error);
  if (error) Refuse(Fault::kIo, "cannot make the folder of receipts {}: {}", settings.folder, error.message());
  Key& key = conditions;
  for (const gguf::ModelFile::Shard& shard : file.shards())
    Extend(key["model"], CachedSha256(shard.path, settings.folder));
  key["executable"] = CachedSha256(settings.executable, settings.folder);
  key["precision"] = fmt::format("{}, budget {}", model.experts == 0 ? "float" : "int8 experts", budget.name);

  Outcome outcome;
  outcome.receipt =
      fmt::format("{}/receipt-{}.json", settings.folder, Sha256(key["model"] + key["card"]).substr(0, 16));
  outcome.objection = Objection(outcome.receipt, key);
  if (outcome.objection.empty()) return outcome;
  const Comparison& comparison = outcome.comparison.emplace(Compare(model, pass, budget, settings.threads));
  if (!comparison.breach.empty())
    Refuse(Fault::kGuardFailed, "the guard failed: the card and the processor disagree: {}", comparison.breach);
  WriteReceipt(outcome.receipt, key, comparison);
  return outcome;
}

}  // namespace engine::guard
