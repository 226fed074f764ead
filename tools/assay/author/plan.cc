#include "tools/assay/author/plan.h"

#include <algorithm>

#include "tools/assay/tree/inputs.h"
#include "tools/assay/watch/watch.h"

namespace assay {
namespace {

// Nothing for a gate that passes, or has failed.
const Lack* LackOf(const Verification& found, const std::string& gate) {
  const auto lack = std::ranges::find(found.lacks, gate, &Lack::gate);
  return lack == found.lacks.end() || lack->failed ? nullptr : &*lack;
}

bool HasCardAmong(Host& host, const Gate& gate, const Strings& computes) {
  const auto has_card = [&](Host* machine) {
    try {
      return Has(computes, machine->KeyOf(gate).cards.compute);
    } catch (const NotMeasured&) {
      return false;
    }
  };
  return std::ranges::any_of(host.MachinesFor(gate), has_card);
}

// Whether the gate is required, is affected, and may pass with the change.
bool IsWorthProving(const Verification& found, const Gate& gate) {
  const auto status = std::ranges::find(found.statuses, gate.name, &EvidenceStatus::gate);
  return status != found.statuses.end() && status->status != Status::kUnaffected && status->status != Status::kFailed &&
         status->status != Status::kNotMeasured;
}

}  // namespace

Gates GatesToRun(Host& host, const Verification& found, Gates gates) {
  const auto is_needed = [&](const Gate* gate) {
    const Lack* lack = LackOf(found, gate->name);
    return lack != nullptr && lack->result && (lack->computes.empty() || HasCardAmong(host, *gate, lack->computes));
  };
  std::erase_if(gates, std::not_fn(is_needed));
  return gates;
}

Gates GatesToRunStrictly(Host& host, const Verification& found, const std::vector<GateResult>& results,
                         std::optional<int> seed, Gates gates) {
  const auto is_needed = [&](const Gate* gate) {
    const auto status = std::ranges::find(found.statuses, gate->name, &EvidenceStatus::gate);
    const bool passes =
        status != found.statuses.end() && (status->status == Status::kFresh || status->status == Status::kCarried);
    const auto is_strict_pass = [&](const GateResult& result) {
      return result.gate == gate->name && result.verdict == Verdict::kPass && result.strict &&
             (!seed || result.strict_seed == *seed) && result.digest == host.DigestOf(*gate);
    };
    return IsWatched(*gate) && passes && std::ranges::none_of(results, is_strict_pass);
  };
  std::erase_if(gates, std::not_fn(is_needed));
  return gates;
}

std::vector<Patch> MutantsToTry(const Verification& found, const Gates& gates, std::vector<Patch> patches) {
  NameSet needed;
  for (const Gate* gate : gates) {
    if (const Lack* lack = LackOf(found, gate->name)) {
      needed.insert(lack->mutants.begin(), lack->mutants.end());
    }
  }
  std::erase_if(patches, [&](const Patch& patch) { return !needed.contains(patch.name); });
  return patches;
}

Gates GatesToProve(const Context& context, const Verification& found, const ChangeToProve& change,
                   const std::vector<records::FailFirst>& proofs, const Gates& ran, Gates gates) {
  std::erase_if(gates, [&](const Gate* gate) {
    return !IsWorthProving(found, *gate) || Inputs(context.config, *gate).Among(change.tests).empty();
  });
  NameSet tried;
  bool is_proved = false;
  for (const Gate* gate : gates) {
    const std::string digest = context.host.DigestOf(*gate);
    for (const records::FailFirst& proof : proofs) {
      // One that got as far as the old code would end the same way again.
      if (proof.digest == digest && (proof.verdict != Verdict::kNotMeasured || proof.after_passed > 0)) {
        tried.insert(gate->name);
        is_proved = is_proved || proof.verdict == Verdict::kPass;
      }
    }
  }
  // Beside a gate that is proved, `prove` keeps no result for those that pass on both sides.
  const auto was_left_out = [&](const Gate* gate) { return is_proved && std::ranges::count(ran, gate) == 0; };
  std::erase_if(gates, [&](const Gate* gate) { return tried.contains(gate->name) || was_left_out(gate); });
  return gates;
}

}  // namespace assay
