// The options that say where a model may live.
#pragma once

#include "engine/plan/placement.h"
#include "engine/text.h"
#include "records/verdict.h"
#include "tools/model/command.h"

namespace model {

struct PlacementOptions {
  std::string card;
  std::vector<std::string> tiers;
  std::string host = "0";
  std::string reserve = "512MiB";
  std::uint64_t context = 4096;
  std::uint64_t batch = 512;
  bool operator==(const PlacementOptions&) const = default;

  std::vector<Option> Options(bool card_required) {
    return {{"--card", &card, "Memory of the stage card; G, GB and GiB all mean 2^30 bytes", card_required},
            {"--tier", &tiers, "Memory of a card that holds only experts; repeat it for more"},
            {"--host", &host, "Host memory for experts"},
            {"--reserve", &reserve, "Held back on each card for its driver"},
            {"--context", &context, "Positions in the KV cache"},
            {"--batch", &batch, "Tokens in a prompt batch"}};
  }

  engine::plan::Request MakeRequest() const {
    const auto size = [](const char* option, const std::string& text) {
      return engine::Within(option, [&] { return engine::ParseSize(text); });
    };
    engine::plan::Request request{size("--card", card),       {},      size("--host", host),
                                  size("--reserve", reserve), context, batch};
    for (const std::string& tier : tiers) request.tier_bytes.push_back(size("--tier", tier));
    return request;
  }
};

// Says what to do about a card that is over its budget in `body`.
auto WithAdvice(const auto& body) {
  try {
    return body();
  } catch (const engine::Error& error) {
    if (error.fault() != engine::Fault::kOverBudget) throw;
    throw records::Refused(fmt::format(
        "{}\nKV shrinks with --context, arena and scratch with --batch, and reserve with --reserve.", error.what()));
  }
}

}  // namespace model
