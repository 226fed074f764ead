// The kinds that say which of a tree's kernels its gates launched: all of them, or those that a change altered.
#pragma once

#include <array>

#include "records/record.h"
#include "records/verdict.h"

namespace records {

enum class LaunchStatus { kNotLaunched, kUnknown, kOtherArchitecture, kLaunched };
constexpr std::array<std::string_view, 4> Names(LaunchStatus) {
  return {"not_launched", "unknown", "other_architecture", "launched"};
}

struct KernelUse {
  static constexpr KindName kKind{"kernel_use", 1, "Whether the gates launched one kernel of the tree."};
  std::string kernel, file;
  std::int64_t line = 0;
  LaunchStatus status = LaunchStatus::kUnknown;
  std::string reason, excuse, change;
  std::int64_t launches = 0;
  std::vector<std::string> gates, tests;

  // Whether it needs a launch, and none is known.
  bool lacking() const {
    return excuse.empty() && (status == LaunchStatus::kNotLaunched || status == LaunchStatus::kUnknown);
  }

  FieldList Fields() {
    return {{"kernel", &kernel, "Its name with its namespaces. All instances of a template have one name."},
            {"file", &file, "The path of its source; empty when only a built program shows it."},
            {"line", &line, "Where it is defined."},
            {"status", &status, "It is unknown when a gate that may launch it has no current, watched result."},
            {"reason", &reason, "What more there is to say of the status."},
            {"excuse", &excuse, "The reason in its `assay-unlaunched` comment."},
            {"change", &change, "added or changed; empty in a listing of all kernels."},
            {"launches", &launches, "How often those gates launched it, in any instance."},
            {"gates", &gates, "The gates that launched it."},
            {"tests", &tests, "The tests that launched it, where the runner tells."}};
  }
};

struct KernelCoverage {
  static constexpr KindName kKind{"kernel_coverage", 1, "The totals of `assay kernels --launched` or `--since`."};
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  std::int64_t kernels = 0;
  std::vector<std::string> gaps;
  std::string base, digest, base_digest, by_source;
  std::vector<std::string> lacking_ids, launched_ids;
  std::int64_t finished_us = 0;

  FieldList Fields() {
    return {{"verdict", &verdict, "not_measured when a listing has gaps, or a changed kernel lacks a launch."},
            {"reason", &reason, "The totals in words."},
            {"kernels", &kernels, "How many kernels it is about."},
            {"gaps", &gaps, "For each GPU gate whose launches are not known, why."},
            {"base", &base, "The commit that the tree was compared with; empty in a listing of all kernels."},
            {"digest", &digest, "Of a comparison: it covers the GPU gates' digests."},
            {"base_digest", &base_digest, "It covers their digests at the base, and the change to kernel sources."},
            {"by_source", &by_source, "Why some CUDA kernels were compared by their source, and not as machine code."},
            {"lacking_ids", &lacking_ids, "A short hash of each changed kernel that lacks a launch."},
            {"launched_ids", &launched_ids, "Likewise for those that were launched."},
            {"finished_us", &finished_us, "When it was made, in microseconds since 1970 UTC; 0 in a block."}};
  }
};

struct KernelCheck {
  static constexpr KindName kKind{"kernel_check", 1, "What `assay verify` finds of the kernels that a change altered."};
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  bool compared = false;

  FieldList Fields() {
    return {{"verdict", &verdict, "It is pass when each was launched or is excused."},
            {"reason", &reason, "The finding in words."},
            {"compared", &compared, "Whether the evidence holds a comparison of this change."}};
  }
};

}  // namespace records
