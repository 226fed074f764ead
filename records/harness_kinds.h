// The kinds that `assay` emits.
#pragma once

#include "records/probe_kinds.h"
#include "records/record.h"
#include "records/verdict.h"

namespace records {

enum class Build { kNone, kIncremental, kClean };
constexpr std::array<std::string_view, 3> Names(Build) { return {"none", "incremental", "clean"}; }

struct GateResult {
  static constexpr KindName kKind{"gate_result", 1, "The verdict on one run of one gate, and its conditions."};
  std::string gate;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  std::int64_t passed = 0, failed = 0, skipped = 0;
  std::vector<std::string> failed_tests, skipped_tests;
  std::string runner, command;
  std::int64_t exit_code = -1;
  double seconds = 0;
  std::int64_t finished_us = 0;
  std::string digest, definition, tree;
  bool narrowed = false;
  Build build = Build::kNone;
  std::string executable_sha256;
  std::vector<std::string> programs, files;
  std::string card, compute, driver;
  bool lease = false, reused = false;
  std::vector<std::string> untracked, created;
  std::string log;
  bool started = true;
  std::string key;
  bool lost = false;
  bool in_place = false;
  std::string unobserved;
  std::vector<std::string> toolchain, fetched, devices, ignored;
  std::string ran_because;
  std::vector<std::string> assertions;
  std::string skipped_ids;
  std::string commit;
  bool uncommitted = false;
  bool shared_card = false;
  std::int64_t launches = -1, own_kernels = -1;
  std::string unwatched;
  bool strict = false;
  std::int64_t strict_seed = 0;
  std::string not_strict;

  FieldList Fields() {
    return {
        {"gate", &gate, "The gate's name."},
        {"verdict", &verdict, "What the exit code, the report and the log say together."},
        {"reason", &reason, "Why it is not a pass."},
        {"passed", &passed, "Tests that passed."},
        {"failed", &failed, "Tests that failed."},
        {"skipped", &skipped, "Tests that were skipped, with an allowance or without."},
        {"failed_tests", &failed_tests, "The first 100 failed tests.", kOptional},
        {"skipped_tests", &skipped_tests, "The first 100 skipped tests.", kOptional},
        {"runner", &runner, "The rules that it was judged by.", kOptional},
        {"command", &command, "The command, as a shell would take it.", kOptional},
        {"exit_code", &exit_code, "128 + N after signal N; -1 when the command did not run.", kOptional},
        {"seconds", &seconds, "The command's time, without building and waiting.", kOptional},
        {"finished_us", &finished_us, "When it ended, in microseconds since 1970 UTC.", kOptional},
        {"digest", &digest, "SHA-256 of the gate's definition and inputs.", kOptional},
        {"definition", &definition, "SHA-256 of the gate's definition alone.", kOptional},
        {"tree", &tree, "SHA-256 of every file's path, mode and blob id.", kOptional},
        {"narrowed", &narrowed, "Whether the gate declares its own inputs.", kOptional},
        {"build", &build, "The build that came before the run.", kOptional},
        {"executable_sha256", &executable_sha256, "SHA-256 of the program that the command names.", kOptional},
        {"programs", &programs, "Each built program that it ran, as 'SHA256 PATH'.", kOptional},
        {"files", &files, "Each input outside git, as 'SHA256 NAME'.", kOptional},
        {"card", &card, "The cards that it held.", kOptional},
        {"compute", &compute, "Their compute capability.", kOptional},
        {"driver", &driver, "The driver's version.", kOptional},
        {"lease", &lease, "Whether it held every card and the host.", kOptional},
        {"reused", &reused, "Whether --changed took it from an earlier run.", kOptional},
        {"untracked", &untracked, "The first 100 inputs that git does not track.", kOptional},
        {"created", &created, "The first 1,000 unignored files that appeared during the run.", kOptional},
        {"log", &log, "Where the log is.", kOptional},
        {"started", &started, "False when the command failed before any test could start.", kOptional},
        {"key", &key, "SHA-256 of all that must be the same for the result to be reused.", kOptional},
        {"lost", &lost, "Whether it stands for a run whose result was lost. No earlier pass counts.", kOptional},
        {"in_place", &in_place, "Whether `in_place` had it built and run in the user's own tree.", kOptional},
        {"unobserved", &unobserved, "Why its build or its run was not observed, if one was not.", kOptional},
        {"toolchain", &toolchain, "Each compiler, CUDA library and Python package used, as 'NAME VERSION'.", kOptional},
        {"fetched", &fetched, "Each dependency that FetchContent took, as 'NAME REVISION'.", kOptional},
        {"devices", &devices, "The device files that it opened, apart from terminals and the like.", kOptional},
        {"ignored", &ignored, "The first 100 source files that it read and git ignores.", kOptional},
        {"ran_because", &ran_because, "Under --changed, why no earlier pass was reused.", kOptional},
        {"assertions", &assertions, "What failed in each of the first 10 failed tests, in their order.", kOptional},
        {"skipped_ids", &skipped_ids, "With `require_on`, the skipped tests and their groups, as hashes.", kOptional},
        {"commit", &commit, "The commit that was checked out; empty where there is no history.", kOptional},
        {"uncommitted", &uncommitted, "Whether the files differed from that commit's.", kOptional},
        {"shared_card", &shared_card, "Whether --share-card had it run beside other programs.", kOptional},
        {"launches", &launches, "How many times it launched a kernel; -1 when no card was watched.", kOptional},
        {"own_kernels", &own_kernels, "How many of the tree's kernels it launched; likewise.", kOptional},
        {"unwatched", &unwatched, "Why its cards were not watched, if it held any.", kOptional},
        {"strict", &strict, "Whether it was a strict run.", kOptional},
        {"strict_seed", &strict_seed, "The seed that repeats a strict run.", kOptional},
        {"not_strict", &not_strict, "Why a part of a strict run was not strict.", kOptional},
    };
  }
};

struct GateInfo {
  static constexpr KindName kKind{"gate_info", 1, "One declared gate."};
  std::string gate, runner, command;
  std::vector<std::string> lanes;
  std::int64_t gpus = 0;
  bool required = false;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"runner", &runner, "The rules that it is judged by."},
            {"command", &command, "The command, as a shell would take it."},
            {"lanes", &lanes, "The lanes that hold it."},
            {"gpus", &gpus, "The cards that it needs."},
            {"required", &required, "Whether `assay verify` demands it."}};
  }
};

enum class Status { kFresh, kCarried, kUnaffected, kRetired, kStale, kMissing, kNotMeasured, kFailed };
constexpr std::array<std::string_view, 8> Names(Status) {
  return {"fresh", "carried", "unaffected", "retired", "stale", "missing", "not_measured", "failed"};
}

struct EvidenceStatus {
  static constexpr KindName kKind{"evidence_status", 1, "Whether the evidence for one gate speaks for some content."};
  std::string gate;
  Status status = Status::kMissing;
  std::vector<std::string> changed;
  std::string reason;
  bool narrowed = false, gpu = false;
  std::string card;
  std::int64_t earlier_failures = 0;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"status", &status, "The decision."},
            {"changed", &changed, "The first 1,000 inputs that differ: files, or folders with a final slash."},
            {"reason", &reason, "The decision in words.", kOptional},
            {"narrowed", &narrowed, "Whether the gate declares its own inputs.", kOptional},
            {"gpu", &gpu, "Whether the gate needs a card.", kOptional},
            {"card", &card, "The cards that the results came from.", kOptional},
            {"earlier_failures", &earlier_failures, "Failures on these inputs before the latest result.", kOptional}};
  }
};

struct EvidenceTree {
  static constexpr KindName kKind{"evidence_tree", 1, "A short listing of a tree that gates ran on, to name changes."};
  std::string tree;
  std::vector<std::string> paths;
  std::string hashes;
  std::vector<std::string> written;

  FieldList Fields() {
    return {{"tree", &tree, "The tree's SHA-256, as in gate_result."},
            {"paths", &paths, "Files, and folders with a final slash. '%' and bytes past ASCII are written %XX."},
            {"hashes", &hashes, "Twelve hex digits for each path."},
            {"written", &written, "Files that assay itself wrote with --out, and left out of the tree."}};
  }
};

enum class Outcome { kKilled, kTimeout, kSurvived, kWrongReason, kNotApplied, kNotBuilt, kNotMeasured, kNotReached };
constexpr std::array<std::string_view, 8> Names(Outcome) {
  return {"killed", "timeout", "survived", "wrong_reason", "not_applied", "not_built", "not_measured", "not_reached"};
}

struct MutantResult {
  static constexpr KindName kKind{"mutant_result", 1, "What one gate did with one defect put in."};
  std::string mutant;
  Outcome outcome = Outcome::kNotMeasured;
  std::vector<std::string> killed_by;
  std::string gate, defect, reason, baseline, old_tests, old_tests_outcome;
  std::string digest, patch;
  std::vector<std::string> files;
  std::string card, compute, driver;
  bool shared_card = false;
  double build_seconds = 0, seconds = 0;
  std::int64_t finished_us = 0;
  bool reused = false;
  std::string diff, log;
  std::string file;
  std::int64_t line = 0;
  std::string mutator, change, limits, key;
  bool lost = false;
  std::string function;
  bool launch = false;
  bool strict = false;
  std::string strict_outcome;

  FieldList Fields() {
    return {{"mutant", &mutant, "The patch's name."},
            {"outcome", &outcome, "Only killed and timeout show that the gate can fail."},
            {"killed_by", &killed_by, "The tests that failed."},
            {"gate", &gate, "The gate that ran.", kOptional},
            {"defect", &defect, "The defect, in the patch's words.", kOptional},
            {"reason", &reason, "The outcome in words.", kOptional},
            {"baseline", &baseline, "The verdict without the defect; empty when it did not run.", kOptional},
            {"old_tests", &old_tests, "The commit that --old-tests named.", kOptional},
            {"old_tests_outcome", &old_tests_outcome, "The outcome under that commit's tests.", kOptional},
            {"digest", &digest, "The gate's digest without the defect.", kOptional},
            {"patch", &patch, "The patch's git blob id.", kOptional},
            {"files", &files, "Each input outside git, as 'SHA256 NAME'.", kOptional},
            {"card", &card, "The cards that it held.", kOptional},
            {"compute", &compute, "Their compute capability.", kOptional},
            {"driver", &driver, "The driver's version.", kOptional},
            {"shared_card", &shared_card, "Whether --share-card had it run beside other programs.", kOptional},
            {"build_seconds", &build_seconds, "The time of its builds, those that confirm a kill included.", kOptional},
            {"seconds", &seconds, "The time of the gate's runs, likewise.", kOptional},
            {"finished_us", &finished_us, "When it ended, in microseconds since 1970 UTC.", kOptional},
            {"reused", &reused, "Whether it comes from an earlier campaign on the same inputs.", kOptional},
            {"diff", &diff, "Where the applied diff is.", kOptional},
            {"log", &log, "Where the log is.", kOptional},
            {"file", &file, "The file of a generated mutant; empty for a curated one.", kOptional},
            {"line", &line, "Its line.", kOptional},
            {"operator", &mutator, "The operator that made it.", kOptional},
            {"change", &change, "The lines that it changes, as a short unified diff with no header.", kOptional},
            {"limits", &limits, "For a timeout, the settings that its limits came from.", kOptional},
            {"key", &key, "SHA-256 of all that must be the same for the result to be reused.", kOptional},
            {"lost", &lost, "Whether it stands for a run whose result was lost. No earlier kill counts.", kOptional},
            {"function", &function, "The function that holds a generated mutant, as NAME:LINE.", kOptional},
            {"launch", &launch, "Whether it only chooses how a kernel is launched.", kOptional},
            {"strict", &strict, "Whether the gate ran strictly.", kOptional},
            {"strict_outcome", &strict_outcome, "For a survivor, its outcome when tried again strictly.", kOptional}};
  }
};

struct MutantCheck {
  static constexpr KindName kKind{"mutant_check", 1, "Whether a patch still applies, or that a gate has none."};
  std::string mutant, gate;
  Verdict verdict = Verdict::kFail;
  std::string reason;

  FieldList Fields() {
    return {{"mutant", &mutant, "The patch's name; empty for a gate without one."},
            {"gate", &gate, "The gate's name."},
            {"verdict", &verdict, "A pass when the patch applies."},
            {"reason", &reason, "Why it is not a pass."}};
  }
};

struct UnprovenTests {
  static constexpr KindName kKind{"unproven_tests", 1, "The tests of one gate that no mutant has turned red."};
  std::string gate;
  std::vector<std::string> tests;
  std::int64_t of = 0;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"tests", &tests, "Their names."},
            {"of", &of, "How many named tests pass without a defect."}};
  }
};

struct FailFirst {
  static constexpr KindName kKind{"fail_first", 1, "Whether a change's tests fail without the rest of the change."};
  std::string gate;
  Verdict verdict = Verdict::kNotMeasured;
  std::vector<std::string> failed_before;
  std::string reason, base, digest;
  std::int64_t before_failed = 0, before_passed = 0, after_passed = 0, finished_us = 0;
  std::string log;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"verdict", &verdict, "A pass when it fails before the change and passes after it."},
            {"failed_before", &failed_before, "The tests that fail on the old code."},
            {"reason", &reason, "The verdict in words.", kOptional},
            {"base", &base, "The commit that the old code came from.", kOptional},
            {"digest", &digest, "The gate's digest after the change.", kOptional},
            {"before_failed", &before_failed, "Tests that failed on the old code.", kOptional},
            {"before_passed", &before_passed, "Tests that passed on the old code.", kOptional},
            {"after_passed", &after_passed, "Tests that passed on the new code.", kOptional},
            {"finished_us", &finished_us, "When it ended, in microseconds since 1970 UTC.", kOptional},
            {"log", &log, "Where the log of the deciding run is.", kOptional}};
  }
};

enum class Standing { kLoosened, kPinned, kNeedsReview };
constexpr std::array<std::string_view, 3> Names(Standing) { return {"loosened", "pinned", "needs_review"}; }

struct AuditFinding {
  static constexpr KindName kKind{"audit_finding", 1, "One way in which a change may weaken the gates."};
  std::string rule, subject, detail;
  Standing standing = Standing::kLoosened;
  std::string pin;
  bool approved = false;

  FieldList Fields() {
    return {{"rule", &rule, "The kind of change, such as gate_removed."},
            {"subject", &subject, "What changed: the name that a PIN must hold."},
            {"detail", &detail, "The change in words."},
            {"standing", &standing, "loosened fails; the others need a maintainer's approval."},
            {"pin", &pin, "The PIN that names it."},
            {"approved", &approved, "Whether that approval was passed in."}};
  }
};

struct LabelDecision {
  static constexpr KindName kKind{"label_decision", 1, "The labels that a pull request should gain and lose."};
  bool decided = false;
  std::vector<std::string> add, remove;
  std::string reason;

  FieldList Fields() {
    return {{"decided", &decided, "False on a merged pull request or an incomplete diff."},
            {"add", &add, "Labels to add."},
            {"remove", &remove, "Labels to remove."},
            {"reason", &reason, "The decision in words."}};
  }
};

// Every kind that `assay` emits, those of the other headers too.
std::vector<Kind> HarnessKinds();

}  // namespace records
