// A mutation campaign: what curated and generated mutants have in common.
//
// Each kind of mutant only says how its change is put in (curated/run.h, generated/run.h). The campaign decides which
// stored results still hold, has the one tester, and stores each result as it comes, so that an interrupted campaign
// resumes.
#pragma once

#include "tools/assay/mutation/tester.h"

namespace assay {

struct CampaignOptions {
  std::optional<int> jobs = 1;  // Without any, one for each four of the host's processors, and more on a shared card.
  bool fresh = false;           // Reuse no result.
};

class Campaign {
 public:
  using Done = std::function<void(const records::MutantResult&)>;

  // `done` is called once for each mutant, one call at a time.
  Campaign(const Context& context, const CampaignOptions& options, Done done);

  const Context& context() const { return context_; }
  int jobs() const { return jobs_; }
  // After their baselines. A run that mostly waits for a card leaves its processor to others.
  int JobsFor(const Gates& gates);
  bool fresh() const { return options_.fresh; }
  MutantTester& tester() { return tester_; }

  // A mutant's key is its gate's, with its edit and the settings that it is tried under.
  std::string KeyOf(RunKey gate, const std::string& edit) const;
  // The stored result that has the same key as `planned`, marked as reused.
  std::optional<records::MutantResult> Reusable(const records::MutantResult& planned) const;
  // Copies a trial into its result.
  void Describe(const Trial& trial, records::MutantResult& result) const;

  void Save(records::MutantResult result) const;
  // Calls `done`, and counts the mutant on the meter.
  void Report(const records::MutantResult& result);

 private:
  const Context& context_;
  const CampaignOptions options_;
  const int jobs_, jobs_on_cards_;
  const Done done_;
  MutantTester tester_;
  std::mutex mutex_;
};

// Whether the gate really ran with the mutant, or is known not to reach it.
bool WasTried(records::Outcome outcome);

}  // namespace assay
