// The kind that says since when a gate or a test has failed.
#pragma once

#include <array>

#include "records/record.h"

namespace records {

// What the history shows of the change that a failure came with.
enum class Onset { kBetweenCommits, kSameInputs, kUncommitted, kUnknownCommit, kNewTest, kNeverPassed };
constexpr std::array<std::string_view, 6> Names(Onset) {
  return {"between_commits", "same_inputs", "uncommitted", "unknown_commit", "new_test", "never_passed"};
}

struct FailingSince {
  static constexpr KindName kKind{"failing_since", 1, "A gate or test that is failing, and when it last passed."};
  std::string gate, test, parent, lane, card, compute;
  bool is_new = false;
  Onset onset = Onset::kNeverPassed;
  std::int64_t failures = 0, unmeasured = 0;
  std::int64_t last_passed_us = 0, first_failed_us = 0, last_failed_us = 0, later_passed_us = 0;
  std::string last_passed_commit, first_failed_commit;
  bool last_passed_uncommitted = false, first_failed_uncommitted = false;
  std::string good, bad, bisect, summary, reason;

  FieldList Fields() {
    return {
        {"gate", &gate, "The gate's name."},
        {"test", &test, "The test's name; empty in the record of the gate itself."},
        {"parent", &parent, "As in test_result."},
        {"lane", &lane, "The lane; empty for results that speak for no one lane."},
        {"card", &card, "The model of the cards on which it fails."},
        {"compute", &compute, "Their compute capability."},
        {"new", &is_new, "Whether it first failed in the lane's latest run."},
        {"onset", &onset, "Only between_commits gives a range to bisect."},
        {"failures", &failures, "Runs in which it has failed since it last passed."},
        {"unmeasured", &unmeasured, "Runs between the last pass and the first failure that did not measure it."},
        {"last_passed_us", &last_passed_us, "When it last passed, in microseconds since 1970 UTC; 0 if it has not."},
        {"last_passed_commit", &last_passed_commit, "That run's commit; empty when it is not known."},
        {"last_passed_uncommitted", &last_passed_uncommitted, "Whether that run had uncommitted work."},
        {"first_failed_us", &first_failed_us, "When it first failed after that."},
        {"first_failed_commit", &first_failed_commit, "That run's commit; empty when it is not known."},
        {"first_failed_uncommitted", &first_failed_uncommitted, "Whether that run had uncommitted work."},
        {"last_failed_us", &last_failed_us, "When it last failed."},
        {"later_passed_us", &later_passed_us,
         "When a gate last passed without answering its strict failure; 0 if it has not.", kOptional},
        {"good", &good, "The commit for `assay bisect --good`; empty when there is no range."},
        {"bad", &bad, "The commit for --bad: the first that failed with no uncommitted work, if one did."},
        {"bisect", &bisect, "That command, as a shell would take it; empty when there is no range."},
        {"summary", &summary, "All of this in words."},
        {"reason", &reason, "Why it last failed."}};
  }
};

}  // namespace records
