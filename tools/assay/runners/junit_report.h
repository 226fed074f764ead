// JUnit XML, in the dialects of GoogleTest, Catch2, doctest, CTest, Meson, pytest, Surefire and nextest.
#pragma once

#include "tools/assay/base/files.h"
#include "tools/assay/runners/output.h"

namespace assay {

inline constexpr std::size_t kMaxReportBytes = 1024 * kMiB;

struct ReportSummary {
  NameSet ran;  // Tests that the report says were started, whatever came of them.
  NameSet cut;  // Tests whose output CTest shortened.
  NameSet repeated;
  std::int64_t cases = 0;
  std::int64_t declared = 0;  // The tests that the suites say they hold.
  std::int64_t passed = 0;
  std::int64_t skipped = 0;
};

// Adds each test, and what its captured output shows, to `findings`. A report that cannot be read is a gap.
// A test is named CLASS.NAME, or NAME where the two are the same.
void ReadJunitReport(const fs::path& path, LineRules& rules, Findings& findings, ReportSummary& summary);

}  // namespace assay
