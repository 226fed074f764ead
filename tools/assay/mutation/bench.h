// One worker of `mutate` or `prove`: a scratch copy in which a gate is built and run, with a change and without.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/sandbox/scratch.h"

namespace assay {

// What the workers of one campaign share.
struct Lab {
  const Workspace& workspace;
  const Snapshot& snapshot;
  std::optional<double> wait_s;
  Progress waiting, working;
  std::shared_mutex quiet;  // Shared by each worker at work; held alone to confirm an outcome.
  std::mutex turnstile;     // Keeps new work from starving a worker that wants quiet.

  std::shared_lock<std::shared_mutex> Working();
  std::unique_lock<std::shared_mutex> Alone();
};

struct Trial {
  // kKilled when the gate failed and kSurvived when it passed, whether or not there was a change.
  records::Outcome outcome = records::Outcome::kNotMeasured;
  std::string reason;
  Execution execution;
  double build_seconds = 0;
  fs::path log;
};

// `may_compile` is for a gate whose command may itself fail to compile something.
records::Outcome OutcomeOf(const Execution& execution, bool may_compile);

// For a run with a mutant.
Limits LimitsFrom(const MutantSettings& settings, const Trial& baseline);

// How many times longer things take now than on an idle machine, up to 8.
double Slowdown();

struct Baseline {
  Trial trial;
  Limits limits;     // For a changed run.
  Strings programs;  // Hashes of what was built.
  bool builds = false;
  bool tracked =
      false;  // The build tool knows every file that a program is made from, as hand-written Makefiles do not.

  bool passed() const { return trial.outcome == records::Outcome::kSurvived; }
  Verdict verdict() const;
};

class Bench {
 public:
  Bench(Lab& lab, int index);

  // The gate on the working tree with `ground` over it. The latest answer is remembered.
  const Baseline& Prepare(const Gate& gate, const Overlay& ground = {});

  // After a Prepare that passed: the same gate with `change` on top. Logs go to `folder`.
  Trial Try(const Overlay& change, const fs::path& folder);

 private:
  enum class Mode { kBaseline, kGround, kChanged, kWatched };
  Trial Once(const Overlay& overlay, const fs::path& folder, const Limits& limits, Mode mode);
  Trial Recheck(const Overlay& overlay, const fs::path& folder);
  void MeasureBaseline();
  bool KeepsState() const;
  void BuildGroundAgain(const fs::path& folder);
  std::vector<fs::path> Programs(const Trial& trial) const;

  Lab& lab_;
  Scratch scratch_;
  Place place_;
  Gate gate_;
  Overlay ground_;
  Baseline baseline_;
  std::set<std::string> ordinary_;  // The products that the gate writes to when it passes.
  // Of the last build: whether it had a change in it, and whether anything built before was left.
  bool changed_ = false, from_nothing_ = false;
};

}  // namespace assay
