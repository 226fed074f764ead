// The lines by which tools say that a run went wrong or measured nothing, whatever its exit code. They are one table.
//
// Every line of every log comes by here, so a row's pattern is compiled and tried only for a line that holds its clue.
#pragma once

#include "tools/assay/base/regex.h"

namespace assay {

// The reason of the skip that a summary of zero tests counts as.
inline constexpr std::string_view kZeroTestsRan = "zero tests ran";

struct ToolReport {
  enum class Kind {
    kFailure,
    kZeroTests,
    kStrayException,  // It ended something beside the tests, which may have been meant.
    kEmptyPart,       // One program of several had no tests, which is usual unless none had any.
    kFullPart,
    kSkips,          // A framework counts tests that it skipped. Its report may name them.
    kSkipsOfAnyKind  // A script counts them, and may have printed a line for each.
  };
  Kind kind;
  std::string_view tool;
  std::int64_t count = 1;  // Of the skips.
};

class ToolReports {
 public:
  ToolReports();
  std::optional<ToolReport> Find(std::string_view line);

 private:
  std::vector<std::optional<Regex>> compiled_;
};

}  // namespace assay
