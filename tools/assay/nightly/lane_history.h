// How one lane has fared: when each of its gates and probes was last measured, and how it last ended.
//
// Results may come in any order, and only the latest few of each gate are kept. A failure is answered only by a later
// pass on the same model of card, and never by a run that measured nothing. strict_failure.h asks for more.
#pragma once

#include <map>

#include "tools/assay/config/config.h"
#include "tools/assay/nightly/record_file.h"
#include "tools/assay/nightly/strict_failure.h"

namespace assay {

class LaneHistory {
 public:
  LaneHistory(const Lane& lane, std::int64_t now_us);

  // A result of a gate or probe that the lane lacks is passed over.
  void Add(const Result& result);
  void Add(const records::MergedRun& run);

  // A lane is as old as the gate or probe that has gone longest without a measurement.
  records::LaneStatus Status() const;

  // So that a retired model of card does not keep a lane red for ever, a failure on it lapses once it is older than
  // `max_age` and the gate's inputs have changed.
  bool HasLapsed(const std::string& item, std::int64_t failed_us, const std::string& digest) const;

 private:
  using Model = std::pair<std::string, std::string>;  // The card and its compute capability.
  struct Sighting {
    std::int64_t finished_us = 0;
    Verdict verdict = Verdict::kNotMeasured;
    bool measured = false;
    std::string reason, digest, card, compute;
  };
  struct Latest {
    std::optional<Sighting> any, measured, decided;  // A decided result is a pass or a failure.
    std::map<Model, std::optional<Sighting>> decided_by_card;
    std::map<Model, StrictFailure> strict_failures;

    void Add(const Sighting& sighting);
    Verdict verdict() const;
    std::int64_t measured_us() const;
  };

  bool IsOverdue(std::int64_t finished_us) const;
  Strings StandingFailures() const;
  std::string Cards() const;
  void DescribeOldest(records::LaneStatus& status) const;

  const Lane& lane_;
  std::int64_t now_us_;
  std::map<std::string, Latest> items_;
  Latest runs_;
};

// Whether a time is so far ahead that a clock must be wrong.
bool IsInFuture(std::int64_t time_us, std::int64_t now_us);

// "5 h", "3 d 4 h".
std::string Age(double seconds);
double SecondsBetween(std::int64_t earlier_us, std::int64_t later_us);

}  // namespace assay
