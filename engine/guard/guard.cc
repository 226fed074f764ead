#include "engine/guard/guard.h"

#include <algorithm>
#include <filesystem>

#include "engine/guard/hash_cache.h"
#include "engine/hash.h"

namespace engine::guard {
namespace {

constexpr std::size_t kPromptTokens = plan::kMaxTiers + 3;  // One for each device that a plan can have.

void Extend(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

// Tokens go round the devices, so that in every layer each computes some of its experts.
Array<std::int32_t> Routing(const arch::Model& model, const plan::Plan& plan, std::size_t tokens) {
  Array<std::int32_t> routing{{tokens, model.layers.size(), model.experts_used}};
  for (std::size_t token = 0; token < tokens; ++token) {
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
      const plan::ExpertRange held = plan[token % plan.size()].Held(layer);
      const std::size_t first = held.first + token * held.count / tokens;
      for (std::size_t slot = 0; slot < model.experts_used; ++slot)
        routing.values.push_back(
            static_cast<std::int32_t>((first + slot * model.experts / model.experts_used) % model.experts));
    }
  }
  return routing;
}

// The last token runs alone, since a card decodes with other kernels than it uses for a prompt.
Outputs PromptThenStep(Session session, std::span<const std::int32_t> tokens, const Array<std::int32_t>* forced) {
  if (tokens.size() == 1) return session.Run(tokens, forced);
  const auto run = [&](std::size_t first, std::size_t count) {
    if (forced == nullptr) return session.Run(tokens.subspan(first, count));
    const std::size_t slots = forced->values.size() / tokens.size();
    const auto part = std::span(forced->values).subspan(first * slots, count * slots);
    Array<std::int32_t> routing{{count, forced->shape[1], forced->shape[2]}};
    routing.values.assign(part.begin(), part.end());
    return session.Run(tokens.subspan(first, count), &routing);
  };
  Outputs outputs = run(0, tokens.size() - 1);
  const Outputs last = run(tokens.size() - 1, 1);
  std::ranges::copy(last.logits.values, std::back_inserter(outputs.logits.values));
  std::ranges::copy(last.routing.values, std::back_inserter(outputs.routing.values));
  outputs.logits.shape[0] = outputs.routing.shape[0] = tokens.size();
  return outputs;
}

Comparison Compare(const arch::Model& model, Pass& pass, const plan::Plan& plan, std::size_t tokens,
                   const Budget& budget, std::size_t threads) {
  std::vector<std::int32_t> prompt(tokens);
  for (std::size_t i = 0; i < tokens; ++i)
    prompt[i] = static_cast<std::int32_t>((2 * i + 1) * model.embedding.rows / (2 * tokens));
  const Array<std::int32_t> routing = Routing(model, plan, tokens);
  const Array<std::int32_t>* forced = model.experts == 0 ? nullptr : &routing;
  const Outputs reference = Session(model, *CpuBackend(threads)).Run(prompt, forced);
  return CompareOutputs(PromptThenStep(Session(model, pass), prompt, forced), reference, budget);
}

// A card's experts are not vouched for by a run in which it had none.
std::string Holders(const plan::Plan& plan) {
  std::string holders;
  for (const plan::Device& device : plan) {
    if (device.ExpertCount() != 0) Extend(holders, device.name + " " + device.forms.to_string());
  }
  return holders;
}

}  // namespace

Conditions Conditions::Of(const spread::CardPass& pass) {
  Conditions conditions{.plan = pass.plan()};
  for (const auto& card : pass.cards()) Extend(conditions.cards, card->Info().name + " " + card->Info().uuid);
  const cuda::CardInfo stage = pass.cards().front()->Info();
  if (!stage.module.empty()) conditions.driver = fmt::format("CUDA {}; {}", stage.cuda_driver, stage.module);
  return conditions;
}

const char* UseOf(const arch::Model& model) { return model.experts == 0 ? "guard-float" : "guard-int8"; }

const Budget& BudgetOn(const cuda::Card& card, const arch::Model& model, const Budgets& budgets) {
  return budgets.For(UseOf(model), model.architecture.name, card.Info().name);
}

Guard::Guard(const gguf::ModelFile& file, Settings settings) : settings_(std::move(settings)) {
  std::error_code error;
  std::filesystem::create_directories(settings_.folder, error);
  if (error) Refuse(Fault::kIo, "cannot make the folder of receipts {}: {}", settings_.folder, error.message());
  for (const gguf::ModelFile::Shard& shard : file.shards())
    Extend(hashes_["model"], CachedSha256(shard.path, settings_.folder));
  hashes_["executable"] = CachedSha256(settings_.executable, settings_.folder);
}

Outcome Guard::Run(const arch::Model& model, Pass& pass, const Conditions& conditions, const Budget& budget) const {
  const std::size_t tokens = std::min({kPromptTokens, pass.context(), model.context});
  Key key = hashes_;
  key["card"] = conditions.cards;
  key["driver"] = conditions.driver;
  key["placement"] = Holders(conditions.plan);
  key["precision"] = fmt::format("{}, budget {}", model.experts == 0 ? "float" : "int8 experts", BudgetText(budget));
  key["prompt"] = fmt::format("{} tokens, {} at a time", tokens, std::min(tokens, pass.batch()));

  Outcome outcome;
  const std::string name = Sha256(key["model"] + key["card"] + key["placement"]).substr(0, 16);
  outcome.receipt = fmt::format("{}/receipt-{}.json", settings_.folder, name);
  outcome.objection = conditions.driver.empty() ? "the driver's version is unknown" : Objection(outcome.receipt, key);
  if (outcome.objection.empty()) return outcome;
  const Comparison& comparison =
      outcome.comparison.emplace(Compare(model, pass, conditions.plan, tokens, budget, settings_.threads));
  if (!comparison.breach.empty())
    Refuse(Fault::kGuardFailed, "the guard failed: the card and the processor disagree: {}", comparison.breach);
  WriteReceipt(outcome.receipt, key, comparison);
  return outcome;
}

}  // namespace engine::guard
