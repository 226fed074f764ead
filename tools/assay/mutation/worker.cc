#include "tools/assay/mutation/worker.h"

namespace assay {

CopyWorker::CopyWorker(const Context& context, MutantTester& tester, int index)
    : tester_(tester),
      sandbox_(context.host.Open({.kind = SandboxOptions::Kind::kKeptCopy, .name = std::to_string(index)})) {}

const RunResult& CopyWorker::Baseline(const Gate& gate, const Overlay& ground) {
  if (ground_.gate == &gate && *ground_.overlay == ground) {
    return baseline_;
  }
  ground_ = {.gate = &gate,
             .overlay = std::make_shared<const Overlay>(ground),
             .logs = sandbox_->LogFolder() / gate.name / (ground.empty() ? "head" : "old-tests")};
  baseline_ = tester_.Baseline(*sandbox_, ground_);
  return baseline_;
}

Trial CopyWorker::Test(const Overlay& change, const fs::path& logs) {
  Overlay overlay = change;
  overlay.insert(ground_.overlay->begin(), ground_.overlay->end());
  Experiment experiment{ground_, ground_};
  experiment.with.overlay = std::make_shared<const Overlay>(std::move(overlay));
  experiment.with.logs = experiment.without.logs = logs;
  return tester_.Test(*sandbox_, experiment);
}

Verdict VerdictOfBaseline(const Gate& gate, const RunResult& baseline) {
  if (baseline.passed()) {
    return Verdict::kPass;
  }
  return OutcomeOf(gate, baseline) == records::Outcome::kNotMeasured ? Verdict::kNotMeasured : Verdict::kFail;
}

std::string WhyBaselineFailed(const Gate& gate, const RunResult& baseline) {
  const bool unbuilt = OutcomeOf(gate, baseline) == records::Outcome::kNotBuilt;
  return baseline.judgement.reason + (unbuilt ? "; ignored files are copied only if `[mutants] share` lists them" : "");
}

}  // namespace assay
