// Finds the gates and tests that are failing now, in each lane and on each model of card, and since when.
// As in a lane's status, only a later pass on the same model of card answers a failure. strict_failure.h asks for more.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "records/failing_since.h"
#include "records/nightly_kinds.h"
#include "tools/assay/nightly/strict_failure.h"
#include "tools/assay/nightly/timeline.h"

namespace assay {

struct GateFailure {
  records::FailingSince gate;
  std::vector<records::FailingSince> tests;  // The one that began to fail latest comes first.
  std::int64_t failed_tests = 0;             // With those that were not followed.

  Strings Lines() const;
};

class FailureFinder {
 public:
  using Visitor = std::function<void(const GateFailure&)>;
  // Asked of a failure on a model of card that the gate has since left.
  using HasLapsed = std::function<bool(const std::string& lane, const std::string& gate, const PastRun& failure)>;

  void Add(const std::string& lane, const std::string& run, const records::GateResult& result,
           const std::optional<TestsPlace>& tests);
  void Add(const records::MergedRun& run);

  // By lane, then by gate.
  void ForEach(const HasLapsed& has_lapsed, const Visitor& visit) const;

 private:
  using Model = std::pair<std::string, std::string>;  // The card and its compute capability, or neither.
  struct GateRuns {
    std::map<Model, Timeline> by_model;
    Timeline unplaced;  // Runs that ended before they had a card, such as failed builds. They go with the latest model.
    std::map<Model, StrictFailure> strict_failures;

    std::optional<StrictFailure::Unanswered> UnansweredOn(const Model& model) const;
  };

  void FindIn(const std::string& lane, const std::string& gate, const GateRuns& all, const HasLapsed& has_lapsed,
              const Visitor& visit) const;

  std::map<std::pair<std::string, std::string>, GateRuns> gates_;  // By lane and gate.
  std::map<std::string, records::MergedRun> latest_runs_;          // By lane.
  LineSpool spool_;
};

}  // namespace assay
