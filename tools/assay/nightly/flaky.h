// Finds the gates and tests that both passed and failed with the same digest, the same `files` and the same model of
// card. A strict run is compared only with other strict runs.
//
// Any two results of a history may be such a pair, so something of each must be kept. That is 40 bytes: a hash of its
// conditions, its time, and for a failure the place of its description in an unnamed temporary file. Of its tests only
// the place is kept. They are read when a run under the same conditions has failed.
#pragma once

#include <array>
#include <deque>

#include "tools/assay/nightly/line_spool.h"
#include "tools/assay/nightly/record_file.h"

namespace assay {

class FlakyFinder {
 public:
  using GateVisitor = std::function<void(const records::FlakyGate&)>;
  using FlakyTestVisitor = std::function<void(const records::FlakyTest&)>;

  void Add(const records::GateResult& result, const std::optional<TestsPlace>& tests);

  // The gate that failed latest comes first, and its tests follow it.
  void ForEach(const GateVisitor& visit_gate, const FlakyTestVisitor& visit_test);

 private:
  static constexpr std::int32_t kNoTests = INT32_MAX;
  struct Sighting {
    std::array<std::uint64_t, 2> conditions;
    std::int64_t finished_us;
    std::int64_t description_at;  // Of a failure.
    Verdict verdict;
    std::int32_t tests;  // An index into places_, or kNoTests.

    bool failed() const { return verdict == Verdict::kFail; }
  };
  struct Place {
    std::size_t file;  // An index into files_.
    std::int64_t begin, end;
    std::uint64_t outcomes;
  };
  // Several sightings under the same conditions, of which some failed.
  struct Group {
    std::size_t begin = 0, end = 0, last_failure = 0;
    std::int64_t passed = 0, failed = 0;
  };
  // Runs of a group in which every test ended alike.
  struct AlikeRuns {
    const Sighting* latest;
    std::int64_t count;
  };

  std::int64_t Describe(const records::GateResult& failure);
  records::GateResult DescriptionOf(const Sighting& failure) const;
  std::int32_t AddPlace(const TestsPlace& tests);
  void ReadTests(const Sighting& sighting, const TestVisitor& visit) const;
  std::vector<Group> GroupsWithFailures();
  std::vector<AlikeRuns> RunsWithTests(const Group& group) const;
  void FindTests(const Group& group, const FlakyTestVisitor& visit) const;

  std::deque<Sighting> sightings_;
  std::deque<Place> places_;
  Strings files_;
  LineSpool descriptions_;
};

}  // namespace assay
