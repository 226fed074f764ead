// The kinds of shards and of past runs.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

struct ShardPlan {
  static constexpr KindName kKind{"shard_plan", 1, "Opens one shard's records, and says how the whole run is divided."};
  std::int64_t shard = 0, shards = 0;
  std::vector<std::string> items;
  std::vector<std::int64_t> owners;
  std::string tree, lane, run, host;
  std::int64_t started_us = 0;
  std::string commit;
  bool uncommitted = false;

  FieldList Fields() {
    return {{"shard", &shard, "This shard's number, from 1."},
            {"shards", &shards, "How many there are."},
            {"items", &items, "The work of all shards, each as 'gate NAME', 'mutant NAME' or 'probe WORDS'."},
            {"owners", &owners, "The shard of each item."},
            {"tree", &tree, "The tree's SHA-256, as in gate_result."},
            {"lane", &lane, "The lane of `nightly`, or the one --lane of `run`; else empty."},
            {"run", &run, "What --run-id gave."},
            {"host", &host, "The machine's name."},
            {"started_us", &started_us, "When it began, in microseconds since 1970 UTC."},
            {"commit", &commit, "The commit that was checked out; empty where there is no history.", kOptional},
            {"uncommitted", &uncommitted, "Whether the files differed from that commit's.", kOptional}};
  }
};

struct ShardEnd {
  static constexpr KindName kKind{"shard_end", 1, "Closes one shard's records."};
  std::int64_t exit_code = kExitNotMeasured;
  bool interrupted = false;
  double seconds = 0;

  FieldList Fields() {
    return {{"exit_code", &exit_code, "The shard's own exit code."},
            {"interrupted", &interrupted, "Whether a signal asked it to stop."},
            {"seconds", &seconds, "Its whole time, with building and waiting."}};
  }
};

struct ProbeResult {
  static constexpr KindName kKind{"probe_result", 1, "How one probe of a lane ended. Its own records follow."};
  std::string probe;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  double seconds = 0;
  std::int64_t finished_us = 0;
  bool started = true;

  FieldList Fields() {
    return {{"probe", &probe, "Its name and flags, as the lane lists them."},
            {"verdict", &verdict, "A pass when it measured, undisturbed."},
            {"reason", &reason, "Why it is not a pass."},
            {"seconds", &seconds, "Its time."},
            {"finished_us", &finished_us, "When it ended, in microseconds since 1970 UTC."},
            {"started", &started, "False when it handed in no result.", kOptional}};
  }
};

enum class ShardState { kWhole, kMissing, kRepeated, kCancelled, kTorn, kForeign };
constexpr std::array<std::string_view, 6> Names(ShardState) {
  return {"whole", "missing", "repeated", "cancelled", "torn", "foreign"};
}

struct ShardStatus {
  static constexpr KindName kKind{"shard_status", 1, "What a merge found of one shard."};
  std::int64_t shard = 0;
  ShardState state = ShardState::kMissing;
  std::string reason, file, host;
  double seconds = 0;

  FieldList Fields() {
    return {{"shard", &shard, "Its number; 0 for a file that names none."},
            {"state", &state, "A run passes only if every shard is whole."},
            {"reason", &reason, "Why it is not whole."},
            {"file", &file, "Where it was read from."},
            {"host", &host, "The machine that ran it."},
            {"seconds", &seconds, "Its whole time; 0 when it did not end."}};
  }
};

struct MergedRun {
  static constexpr KindName kKind{"merged_run", 1, "Opens the merged records of one run, and gives its verdict."};
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason, lane, run, tree;
  std::int64_t shards = 0, started_us = 0, finished_us = 0;
  std::string commit;
  bool uncommitted = false;

  FieldList Fields() {
    return {{"verdict", &verdict, "The worst of every result and every shard."},
            {"reason", &reason, "Why it is not a pass."},
            {"lane", &lane, "The lane of `nightly`, or the one --lane of `run`; else empty."},
            {"run", &run, "What --run-id gave."},
            {"tree", &tree, "The tree's SHA-256, as in gate_result; empty when no shard came."},
            {"shards", &shards, "How many were planned; 0 when none came."},
            {"started_us", &started_us, "When the first shard began, or else the merge; microseconds since 1970 UTC."},
            {"finished_us", &finished_us, "When it was merged."},
            {"commit", &commit, "The commit that its shards had checked out; empty when none names one.", kOptional},
            {"uncommitted", &uncommitted, "Whether the files differed from that commit's.", kOptional}};
  }
};

enum class Recency { kRecent, kOverdue, kNever, kNoLimit };
constexpr std::array<std::string_view, 4> Names(Recency) { return {"recent", "overdue", "never", "no_limit"}; }

struct LaneStatus {
  static constexpr KindName kKind{"lane_status", 1, "How long ago one lane was really measured."};
  std::string lane;
  Recency state = Recency::kNever;
  std::int64_t measured_us = 0;
  double max_age_s = 0;
  Verdict latest = Verdict::kNotMeasured;
  std::string card, reason;

  FieldList Fields() {
    return {{"lane", &lane, "The lane's name."},
            {"state", &state, "overdue and never fail."},
            {"measured_us", &measured_us, "The oldest of its gates' and probes' last measurements; 0 if one has none."},
            {"max_age_s", &max_age_s, "Its `max_age`; 0 when it has none."},
            {"latest", &latest, "The worst of its latest run, and of each gate's and probe's latest result."},
            {"card", &card, "The cards of those measurements."},
            {"reason", &reason, "The state in words."}};
  }
};

struct FlakyGate {
  static constexpr KindName kKind{"flaky_gate", 1, "A gate that both passed and failed on the same inputs."};
  std::string gate, digest, compute;
  std::int64_t passed = 0, failed = 0, last_failed_us = 0;
  std::string reason, card;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"digest", &digest, "Its digest in those runs."},
            {"compute", &compute, "The compute capability of their cards."},
            {"passed", &passed, "Runs that passed."},
            {"failed", &failed, "Runs that failed."},
            {"last_failed_us", &last_failed_us, "When it last failed, in microseconds since 1970 UTC."},
            {"reason", &reason, "Why it did."},
            {"card", &card, "The model of their cards.", kOptional}};
  }
};

struct FlakyTest {
  static constexpr KindName kKind{"flaky_test", 1, "A test that both passed and failed on the same inputs."};
  std::string gate, test, parent, digest, card, compute;
  std::int64_t passed = 0, failed = 0, last_failed_us = 0;
  std::string reason;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"test", &test, "The test's name."},
            {"parent", &parent, "As in test_result."},
            {"digest", &digest, "The gate's digest in those runs."},
            {"card", &card, "The model of the cards on which it last failed."},
            {"compute", &compute, "Their compute capability."},
            {"passed", &passed, "Runs in which it passed."},
            {"failed", &failed, "Runs in which it failed."},
            {"last_failed_us", &last_failed_us, "When it last failed, in microseconds since 1970 UTC."},
            {"reason", &reason, "The assertion that failed then."}};
  }
};

inline std::vector<Kind> NightlyKinds() {
  return KindsOf<ShardPlan, ShardEnd, ProbeResult, ShardStatus, MergedRun, LaneStatus, FlakyGate, FlakyTest>();
}

}  // namespace records
