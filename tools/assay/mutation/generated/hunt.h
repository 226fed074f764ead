// One mutant against the gates: the likeliest killer first, and no further than the first failure.
#pragma once

#include "tools/assay/mutation/generated/plan.h"
#include "tools/assay/mutation/generated/survey.h"

namespace assay {

struct GenerateOptions {
  int jobs = 1;
  bool fresh = false;
  bool rebuild = false;  // Switch nothing.
  bool confirm = false;  // Only a whole gate kills, and it must do so twice.
};

struct Discovery {
  Trial trial;
  std::string gate;
  double seconds = 0;  // Of all its runs.
};

bool Caught(const Trial& trial);

class Hunter {
 public:
  Hunter(const MutantSettings& settings, const GenerateOptions& options) : settings_(settings), options_(options) {}

  // Groups of tests only hasten a kill: a survivor has passed the whole of each gate that reaches it. Nothing is
  // returned when a run did not show that the mutant was on; then it needs a build of its own.
  std::optional<Discovery> Switched(Rig& rig, const std::vector<Survey>& surveys, const Site& site, Slot slot,
                                    int worker);

  // On a rig that was built with the mutant in.
  Discovery Built(Rig& rig, const std::vector<const Survey*>& surveys, int worker) const;

  // The whole gate of that name with no mutant on, alone, and under the limits that mutants meet.
  Trial Control(Rig& rig, const std::vector<Survey>& surveys, const std::string& gate, int worker) const;

 private:
  struct Candidate {
    const Survey* survey;
    const Selection* selection;
  };
  struct Score {
    double tries = 0, kills = 0;
  };

  std::vector<Candidate> Order(const std::vector<Survey>& surveys, const Site& site, Slot slot);
  Limits FullLimits(const Survey& survey) const;
  // Nothing for a group that was too slow: another group may kill sooner than that is confirmed.
  std::optional<Attempt> Try(Rig& rig, Candidate candidate, Slot slot, bool device, int worker, double& spent) const;

  const MutantSettings& settings_;
  const GenerateOptions& options_;
  std::mutex mutex_;
  std::map<std::pair<const Selection*, std::string>, Score> scores_;  // In a file, and in a function of it.
};

}  // namespace assay
