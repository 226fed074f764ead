// Finds the gates that both passed and failed with the same digest, the same `files` and the same model of card.
//
// Any two results of a history may be such a pair, so something of each must be kept. That is 32 bytes: a hash of its
// conditions, its time, and for a failure the place of its description in an unnamed temporary file.
#pragma once

#include <array>
#include <deque>

#include "tools/assay/nightly/record_file.h"

namespace assay {

class FlakyGates {
 public:
  void Add(const records::GateResult& result);

  // The one that failed latest comes first.
  void ForEach(const std::function<void(const records::FlakyGate&)>& visit);

 private:
  static constexpr std::int64_t kPassed = -1;
  struct Sighting {
    std::array<std::uint64_t, 2> conditions;
    std::int64_t finished_us;
    std::int64_t description_at;  // Or kPassed.

    bool failed() const { return description_at != kPassed; }
  };
  struct Counted {
    std::int64_t passed = 0, failed = 0;
    Sighting last_failure;
  };

  std::int64_t Describe(const records::GateResult& failure);
  records::GateResult DescriptionAt(std::int64_t at) const;
  std::vector<Counted> CountBothVerdicts();

  std::deque<Sighting> sightings_;
  Fd descriptions_;
};

}  // namespace assay
