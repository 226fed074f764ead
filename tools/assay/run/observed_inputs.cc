#include "tools/assay/run/observed_inputs.h"

#include <mutex>

#include "tools/assay/run/run_gates.h"
#include "tools/assay/tree/suggest_inputs.h"

namespace assay {
namespace {

records::GateInputs InputsFrom(const Context& context, const Gate& gate, const RunResult& run) {
  // A run that stopped early has not shown all that the gate reads.
  if (!run.passed() && run.stage != RunResult::Stage::kReused && !run.used.is_beyond_inputs) {
    return {gate.name, run.judgement.verdict, run.judgement.reason};
  }
  if (!run.used.unobserved.empty() || !run.key.reads_are_whole) {
    const std::string& gap = run.used.unobserved;
    return {gate.name, Verdict::kNotMeasured,
            "it was not observed whole: " + (gap.empty() ? "it may have run elsewhere" : gap)};
  }
  const Strings inputs = SuggestInputs(context.config, context.snapshot, run.used.sources);
  if (inputs.empty()) {
    return {gate.name, Verdict::kNotMeasured, "it read no file of the tree"};
  }
  return {gate.name, Verdict::kPass, "", inputs};
}

}  // namespace

std::vector<records::GateInputs> ObserveInputs(const Context& context, const Gates& gates) {
  std::mutex mutex;
  std::map<const Gate*, records::GateInputs> found;
  const auto note = [&](const Gate& gate, const RunResult& run) {
    const std::scoped_lock lock(mutex);
    found[&gate] = InputsFrom(context, gate, run);
  };
  RunGates(context, gates, {.jobs = std::nullopt, .reuse = true, .any_inputs = true, .note = note},
           [](const GateRun&) {});
  std::vector<records::GateInputs> all;
  for (const Gate* gate : gates) {
    all.push_back(found.at(gate));
  }
  return all;
}

}  // namespace assay
