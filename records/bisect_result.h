// The kind that `assay bisect` emits.
#pragma once

#include <array>

#include "records/record.h"
#include "records/verdict.h"

namespace records {

enum class BisectOutcome { kFound, kRange, kNoRegression, kNotMeasured };
constexpr std::array<std::string_view, 4> Names(BisectOutcome) {
  return {"found", "range", "no_regression", "not_measured"};
}

struct BisectResult {
  static constexpr KindName kKind{"bisect_result", 1, "The commit at which a gate began to fail, or became slower."};
  std::string gate, test;
  Verdict verdict = Verdict::kNotMeasured;
  BisectOutcome outcome = BisectOutcome::kNotMeasured;
  std::string reason;
  std::string commit, subject;
  std::string good, bad;
  std::vector<std::string> candidates, stepped_over;
  std::int64_t commits = 0, runs = 0, reused = 0;
  bool slower = false;
  std::string log;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"test", &test, "The test that was asked about; empty for the whole gate."},
            {"verdict", &verdict, "A pass when one commit is named, and else not_measured."},
            {"outcome", &outcome, "What the search came to."},
            {"reason", &reason, "What the answer rests on, or why no commit is named."},
            {"commit", &commit, "The full id of the first bad commit; empty unless the outcome is found."},
            {"subject", &subject, "The first line of that commit's message."},
            {"good", &good, "The full id of the good end of the range that was searched."},
            {"bad", &bad, "The full id of its bad end."},
            {"candidates", &candidates, "The commits that may be the first bad one, each after its parents."},
            {"stepped_over", &stepped_over, "The commits that were tried, and did not build or measure."},
            {"commits", &commits, "How many commits the range has."},
            {"runs", &runs, "How many times the gate's command was started."},
            {"reused", &reused, "How many commits were not run, because they equal one that was."},
            {"slower", &slower, "Whether the search was for a slowdown."},
            {"log", &log, "The log of a run that failed on the named commit, or of one that shows why there is none."}};
  }
};

}  // namespace records
