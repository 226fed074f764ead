#include "tools/assay/mutation/bench.h"

#include <algorithm>

#include "tools/assay/base/parallel.h"
#include "tools/assay/sandbox/build_graph.h"
#include "tools/assay/sandbox/leftovers.h"
#include "tools/assay/sandbox/programs.h"
#include "tools/assay/sandbox/reach_back.h"

namespace assay {

using records::Outcome;

Limits LimitsFrom(const MutantSettings& settings, const Trial& baseline) {
  constexpr std::int64_t kGiB = std::int64_t{1} << 30;
  const Finished& run = baseline.execution.finished;
  return {.seconds = std::max(settings.min_timeout_s, settings.timeout_factor * run.seconds),
          .memory_bytes = settings.memory > 0 ? settings.memory : std::max(4 * run.peak_bytes, run.peak_bytes + kGiB),
          .processes = std::max<std::int64_t>(256, 8 * run.peak_processes),
          .output_bytes = std::max(kGiB / 4, 8 * Stat(baseline.log).value_or(FileStat()).size)};
}

double Slowdown() {
  double load = 0;
  return getloadavg(&load, 1) == 1 ? std::clamp(load / Processors(), 1.0, 8.0) : 1;
}

Outcome OutcomeOf(const Execution& execution, bool may_compile) {
  const Judgement& judgement = execution.judgement;
  if (execution.finished.ending.kind == Ending::Kind::kInterrupted) {
    return Outcome::kNotMeasured;
  }
  if (execution.finished.ending.kind == Ending::Kind::kOverLimit) {
    return Outcome::kTimeout;
  }
  if (judgement.never_ran || (may_compile && judgement.compile_error)) {
    return Outcome::kNotBuilt;
  }
  if (judgement.verdict == Verdict::kNotMeasured) {
    return Outcome::kNotMeasured;
  }
  return judgement.verdict == Verdict::kFail ? Outcome::kKilled : Outcome::kSurvived;
}

Verdict Baseline::verdict() const {
  if (passed()) {
    return Verdict::kPass;
  }
  return trial.outcome == Outcome::kNotMeasured ? Verdict::kNotMeasured : Verdict::kFail;
}

Bench::Bench(Lab& lab, int index)
    : lab_(lab), scratch_(lab.workspace, lab.snapshot, std::to_string(index)), place_(PlaceOf(scratch_)) {}

std::shared_lock<std::shared_mutex> Lab::Working() {
  const std::scoped_lock turn(turnstile);
  return std::shared_lock(quiet);
}

std::unique_lock<std::shared_mutex> Lab::Alone() {
  const std::scoped_lock turn(turnstile);
  return std::unique_lock(quiet);
}

std::vector<fs::path> Bench::Programs(const Trial& trial) const {
  return BuiltPrograms(gate_, place_, lab_.snapshot, trial.execution.programs);
}

Trial Bench::Once(const Overlay& overlay, const fs::path& folder, const Limits& limits, Mode mode) {
  Trial trial;
  try {
    from_nothing_ = scratch_.Sync(overlay);
    changed_ = mode == Mode::kChanged || mode == Mode::kWatched;
    // A build from nothing takes in files that an incremental one may not know to take out again.
    if (from_nothing_ && changed_) {
      scratch_.Taint();
    }
    if (mode != Mode::kChanged) {
      RequireSelfContained(lab_.workspace, gate_, place_);
    }
    std::optional<OriginalWatch> watch;
    if (mode == Mode::kWatched) {
      watch.emplace(lab_.workspace, lab_.snapshot, overlay);
    }
    const Finished build = ExecuteBuild(gate_, place_, folder / "build.log");
    trial.build_seconds = build.seconds;
    if (build.ending.kind == Ending::Kind::kInterrupted) {
      throw NotMeasured(build.ending.why);
    }
    if (!build.ending.clean()) {
      return {Outcome::kNotBuilt, "the build failed: " + build.ending.Text(), {}, build.seconds, folder / "build.log"};
    }
    trial.log = folder / "run" / kLogName;
    const bool builds = CommandBuilds(gate_, place_);
    const Leftovers leftovers(scratch_);
    const TempFolder temporary;
    Place place = place_;
    place.env["TMPDIR"] = temporary.path();
    trial.execution = ExecuteGate(gate_, place, folder / "run", limits,
                                  [&](const std::string& text) { lab_.waiting(gate_.name + ": " + text); });
    const std::set<std::string> written = leftovers.Clear(
        [&](const std::string& path) { return builds && (!changed_ || from_nothing_ || ordinary_.contains(path)); });
    if (mode == Mode::kBaseline) {
      ordinary_ = written;
    }
    if (!builds && !std::ranges::includes(ordinary_, written)) {
      scratch_.Taint();
    }
    if (watch) {
      watch->RequireUnused();
    }
    if (mode == Mode::kBaseline) {
      CheckBuildGraph(lab_.workspace.config(), gate_, lab_.snapshot, place_, Programs(trial));
    }
    trial.outcome = OutcomeOf(trial.execution, builds || gate_.build.empty());
    trial.reason = trial.execution.judgement.reason;
    if (trial.outcome == Outcome::kNotBuilt) {
      trial.reason += ", with no test failed: it seems not to have compiled or started";
    }
    if (!changed_ && trial.outcome == Outcome::kNotBuilt) {
      trial.reason += "; ignored files are copied only if `[mutants] share` lists them";
    }
  } catch (const NotMeasured& error) {
    trial.reason = Printable(error.what());
  }
  return trial;
}

const Baseline& Bench::Prepare(const Gate& gate, const Overlay& ground) {
  if (gate_.name == gate.name && ground_ == ground) {
    return baseline_;
  }
  gate_ = gate;
  gate_.wait_timeout_s = lab_.wait_s.value_or(gate.wait_timeout_s);
  ground_ = ground;
  const auto working = lab_.Working();
  lab_.working("baseline of " + gate.name);
  // The limits must have room for compiling, or a slow build would count as a timeout.
  if (CommandBuilds(gate, place_)) {
    scratch_.Taint();
  }
  MeasureBaseline();
  if (baseline_.builds && !baseline_.tracked && !from_nothing_) {  // What an earlier campaign built cannot be trusted.
    scratch_.Taint();
    MeasureBaseline();
  }
  return baseline_;
}

void Bench::MeasureBaseline() {
  const fs::path folder =
      fs::path(place_.root.native() + ".logs") / gate_.name / (ground_.empty() ? "head" : "old-tests");
  baseline_ = {Once(ground_, folder, {.seconds = gate_.timeout_s, .watch_memory = true}, Mode::kBaseline)};
  const std::vector<fs::path> programs = Programs(baseline_.trial);
  baseline_.limits = LimitsFrom(lab_.workspace.config().mutants, baseline_.trial);
  baseline_.programs = HashPrograms(programs, place_.root, lab_.workspace.state());
  baseline_.builds = !gate_.build.empty() || CommandBuilds(gate_, place_) || !programs.empty();
  baseline_.tracked = FindRunner(gate_.rules.runner).builds ||
                      (!programs.empty() &&
                       std::ranges::all_of(programs, [](const fs::path& p) { return BuildFolderOf(p).has_value(); }));
}

// Whether a run leaves more than logs for the next to read. Then a run without a change comes between two with one.
bool Bench::KeepsState() const {
  return std::ranges::any_of(
      ordinary_, [](const std::string& path) { return !Contains(path, "Testing/") && !path.ends_with(".log"); });
}

// Where a build misses headers, going from one change straight to the next could compile a header in and never out.
void Bench::BuildGroundAgain(const fs::path& folder) {
  if (gate_.build.empty() || CommandBuilds(gate_, place_)) {
    return scratch_.Taint();
  }
  scratch_.Sync(ground_);
  if (!ExecuteBuild(gate_, place_, folder / "build.log").ending.clean()) {
    scratch_.Taint();
  }
}

// A pass may mean that the change never reached what ran. So: from nothing, with the original tree watched.
Trial Bench::Recheck(const Overlay& overlay, const fs::path& folder) {
  const auto alone = lab_.Alone();
  if (baseline_.builds) {
    scratch_.Taint();
  }
  return Once(overlay, folder, baseline_.limits, Mode::kWatched);
}

Trial Bench::Try(const Overlay& change, const fs::path& folder) {
  Overlay overlay = change;
  overlay.insert(ground_.begin(), ground_.end());
  Trial trial;
  {
    const auto working = lab_.Working();
    if (changed_ && baseline_.builds && !baseline_.tracked) {
      BuildGroundAgain(folder);
    }
    if (changed_ && KeepsState() && (baseline_.tracked || !CommandBuilds(gate_, place_)) &&
        Once(ground_, folder / "between", baseline_.limits, Mode::kGround).outcome != Outcome::kSurvived) {
      scratch_.Taint();
    }
    trial = Once(overlay, folder, baseline_.limits, Mode::kChanged);
  }
  if (trial.outcome == Outcome::kTimeout) {
    const auto alone = lab_.Alone();
    Limits limits = baseline_.limits;
    limits.seconds *= Slowdown();
    trial = Once(overlay, folder, limits, Mode::kChanged);
  }
  if (trial.outcome != Outcome::kSurvived) {
    return trial;
  }
  const bool reached =
      baseline_.tracked && HashPrograms(Programs(trial), place_.root, lab_.workspace.state()) != baseline_.programs;
  return reached ? trial : Recheck(overlay, folder);
}

}  // namespace assay
