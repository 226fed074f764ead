#include "tools/assay/compare/in_turns.h"

#include "probes/measure/sampler.h"
#include "probes/measure/witness.h"
#include "tools/assay/compare/series.h"
#include "tools/assay/config/config.h"
#include "tools/assay/process/card_hold.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/process/supervisor.h"

namespace assay {
namespace {

using Timings = std::array<records::Timing, 2>;

measure::Sampling SamplingOf(const Turns& turns) {
  measure::Sampling sampling;
  sampling.repetitions = turns.repetitions.value_or(static_cast<int>(sampling.repetitions));
  sampling.seconds = turns.seconds.value_or(sampling.seconds);
  sampling.precision = turns.threshold / 4;
  sampling.Check();
  return sampling;
}

void RunOnce(const Job& job, const std::string& script, const Turns& turns) {
  const Ending ending = Supervise(job).ending;
  if (ending.kind == Ending::Kind::kInterrupted) {
    throw NotMeasured(ending.why);
  }
  if (!ending.clean()) {
    turns.show_log(job.log);
    throw Refused(Printable(fmt::format("`{}` failed, so its time means nothing: {}", script, ending.Text())));
  }
}

// `disturbance` is empty when the machine was quiet.
records::Comparison ComparePairs(const Timings& timings, const std::string& disturbance, double threshold) {
  for (const records::Timing& timing : timings) {
    if (timing.verdict != Verdict::kPass) {
      throw NotMeasured(timing.reason);
    }
  }
  records::Comparison found = CompareInPairs("run", timings[0].samples_ms, timings[1].samples_ms, threshold);
  if (!disturbance.empty()) {
    found.change = records::Change::kInconclusive;
    found.reason = disturbance;
  }
  return found;
}

}  // namespace

TimedInTurns TimeInTurns(const Turns& turns) {
  const measure::Sampling sampling = SamplingOf(turns);
  CatchInterrupts();
  const CardHold lease(kLease, "a comparison", {turns.wait_s.value_or(Gate().wait_timeout_s)}, turns.remark);
  const TempFolder folder;
  Timings timings;
  std::vector<measure::Arm> arms;
  for (const std::string& script : {turns.base, turns.fresh}) {
    Job job{Command{script}.Argv(), ".", CurrentEnv(), folder.path() / "log", {Gate().timeout_s}, lease.locks()};
    lease.Export(job.env);
    const auto prepare = [job] { fs::remove(job.log); };
    const auto timed = [job, script, &turns] { RunOnce(job, script, turns); };
    arms.push_back({&timings.at(arms.size()), prepare, timed, [] { return ""; }});
  }
  const measure::Watch watch;
  measure::Sample(arms, sampling);
  const records::Witness after = watch.After();
  return {watch.before(), after, ComparePairs(timings, measure::Disturbance(watch.before(), after), turns.threshold)};
}

}  // namespace assay
