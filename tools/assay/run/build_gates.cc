#include "tools/assay/run/build_gates.h"

#include "tools/assay/sandbox/command_words.h"
#include "tools/assay/store/logs.h"

namespace assay {
namespace {

records::BuildResult ResultOf(const Gate& gate, const RunResult& built) {
  if (built.stage == RunResult::Stage::kBuilt) {
    return {.gate = gate.name, .verdict = Verdict::kPass, .seconds = built.build_seconds};
  }
  return {gate.name, built.judgement.verdict, built.judgement.reason, built.build_seconds, built.log};
}

}  // namespace

Gates BuildGates(const Context& context, const Gates& gates, bool clean,
                 const std::function<void(const records::BuildResult&)>& done) {
  const std::unique_ptr<Sandbox> sandbox = context.host.Open(SandboxOptions::ForRun(clean));
  const WorkMeter::Counting counting(*context.meter, {"gate", std::ssize(gates)});
  Gates without_build;
  for (const Gates& same_build : GroupByBuild(gates)) {
    for (const Gate* gate : same_build) {
      if (CommandBuildsUnaided(*gate)) {
        done({.gate = gate->name,
              .reason = "its command compiles, and --build-only runs no command; give the gate a `build` that does "
                        "that part"});
      } else if (gate->build.empty()) {
        without_build.push_back(gate);
      } else {
        done(ResultOf(*gate, sandbox->Build({.gate = gate, .logs = NextLogFolder(context.store.state(), gate->name)})));
      }
      context.meter->Finish();
    }
  }
  return without_build;
}

}  // namespace assay
