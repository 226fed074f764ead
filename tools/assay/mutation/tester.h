// Decides whether a change is what makes a gate fail. Curated mutants, generated mutants and `prove` all ask here.
//
// One failure shows little: the disk may be full, another worker may hold a port, the test may be flaky. So a failure
// counts only when the gate then passes without the change, and fails again with it while nothing else runs. The runs
// alternate, so that no single outage can cover both failures and spare the pass. The two further runs cover only the
// tests that failed, where the runner can select them.
//
// Runs that share a card would spend most of their time waiting for each other's last step. So there, the last step may
// run beside others once the gate has shown that they do not disturb it, and until it gives cause for doubt.
#pragma once

#include <mutex>

#include "tools/assay/mutation/conduct.h"
#include "tools/assay/sandbox/context.h"

namespace assay {

// One change against one gate.
struct Experiment {
  RunRequest with, without;  // They differ in the change alone. The tester sets their limits.
  // A shorter time for the first run. Passing it decides nothing, and only starts the check sooner.
  std::optional<double> first_seconds;
  bool rerun_whole = false;  // Never narrow a rerun to the tests that failed.
};

struct Trial {
  records::Outcome outcome = records::Outcome::kNotMeasured;
  std::string reason;
  Strings killed_by;                      // The tests that failed each time.
  RunResult first;                        // The first run with the change.
  RunResult last;                         // The run that decided.
  double seconds = 0, build_seconds = 0;  // Of all its runs.
  Experiment experiment;
  std::optional<records::Outcome> strict_outcome;  // For a survivor that was tried again strictly.
};

// Whether the outcome shows that the gate can fail.
bool IsCaught(records::Outcome outcome);

// What a single run with a change suggests.
records::Outcome OutcomeOf(const Gate& gate, const RunResult& run);

// Whether a request can make this gate run only these tests.
bool CanSelect(const Gate& gate, const Strings& tests);

// All workers of a campaign share one.
class MutantTester {
 public:
  MutantTester(const Context& context, int workers) : context_(context), workers_(workers) {}

  // Runs a gate without a change. A pass sets the gate's limits.
  RunResult Baseline(Sandbox& sandbox, RunRequest request);
  // After a baseline that passed. Survivors' strict runs are slower, and have limits of their own.
  Limits LimitsOf(const Gate& gate, bool strict = false);
  Trial Test(Sandbox& sandbox, const Experiment& experiment);
  // The outcome of a survivor in a strict run. Nothing when its run was strict already, or watched no card.
  std::optional<records::Outcome> TestStrictly(Sandbox& sandbox, const Trial& survivor);
  // After a baseline: whether several runs of the gate may be on its cards at once.
  bool SharesCards(const Gate& gate);

 private:
  class Check;

  bool MustRunAlone(const Gate& gate);
  bool PassesStrictly(Sandbox& sandbox, RunRequest request);
  bool IsSteadyOnSharedCards(const Gate& gate);
  void NoteRunWithoutChange(const RunRequest& request, bool passed);
  void Note(const Gate& gate, void (Conduct::*event)());
  bool PassesTwice(const Gate& gate, const Strings& tests);
  void NotePassesTwice(const Gate& gate, const Strings& tests);

  const Context& context_;
  const int workers_;
  const bool several_workers_ = workers_ > 1;
  std::mutex mutex_;
  std::map<std::pair<const Gate*, bool>, Limits> limits_;  // By gate, and RunRequest::strict.
  std::map<const Gate*, NameSet> pass_twice_;
  std::map<const Gate*, Conduct> conduct_;
  std::set<const Gate*> watched_;  // Their use of a card is known.

  std::mutex strict_mutex_;  // Held during a strict baseline, for which the other workers wait.
  std::map<const Gate*, bool> passes_strictly_;
};

}  // namespace assay
