// The kind that says how wrong a kernel could be and still pass. `assay mutate --sensitivity` writes it.
#pragma once

#include <array>

#include "records/record.h"

namespace records {

enum class Sensitivity { kPassesWithZeros, kMeasured, kNotLaunched, kNotMeasured };
constexpr std::array<std::string_view, 4> Names(Sensitivity) {
  return {"passes_with_zeros", "measured", "not_launched", "not_measured"};
}

struct KernelSensitivity {
  static constexpr KindName kKind{"kernel_sensitivity", 1, "How wrong one kernel's results can be while gates pass."};
  std::string kernel, file;
  std::int64_t line = 0;
  Sensitivity outcome = Sensitivity::kNotMeasured;
  double missed = 0, caught = 0;
  std::string summary, reason, gate;
  std::vector<std::string> caught_by, gates;
  std::string digest, scope;
  std::int64_t finished_us = 0;

  FieldList Fields() {
    return {{"kernel", &kernel, "Its name. All instances of a template have one."},
            {"file", &file, "The path of its source from the project's root."},
            {"line", &line, "Where it is defined."},
            {"outcome", &outcome, "It is measured when a gate fails with zeros in place of its results."},
            {"missed", &missed, "The largest relative error that every gate missed. 1 stands for zeros, 0 for none."},
            {"caught", &caught, "The smallest relative error that a gate caught. 1 stands for zeros, 0 for none."},
            {"summary", &summary, "The finding in words, such as: misses 1%, catches 10%."},
            {"reason", &reason, "Why it was not measured."},
            {"gate", &gate, "The gate that caught the smallest error."},
            {"caught_by", &caught_by, "The tests that did."},
            {"gates", &gates, "The gates that it was tried against."},
            {"digest", &digest, "Covers those gates' digests."},
            {"scope", &scope, "The paths that chose the kernels; empty for all of them."},
            {"finished_us", &finished_us, "When the campaign ended, in microseconds since 1970 UTC."}};
  }
};

struct SensitivitySummary {
  static constexpr KindName kKind{"sensitivity_summary", 1, "In an evidence block, how many kernels had each outcome."};
  std::vector<std::string> gates;
  std::string scope;
  std::int64_t pass_with_zeros = 0, measured = 0, not_launched = 0, not_measured = 0;

  FieldList Fields() {
    return {{"gates", &gates, "The gates that the kernels were tried against."},
            {"scope", &scope, "The paths that chose the kernels; empty for all of them."},
            {"pass_with_zeros", &pass_with_zeros, "Kernels whose results no gate checks."},
            {"measured", &measured, "Kernels in which a gate catches some error."},
            {"not_launched", &not_launched, "Kernels that no gate launches."},
            {"not_measured", &not_measured, "Kernels without a finding."}};
  }
};

}  // namespace records
