// The rules that hold for any program's output: skip and fail lines, build errors, and GoogleTest's.
#pragma once

#include "tools/assay/base/regex.h"
#include "tools/assay/runners/gtest_log.h"
#include "tools/assay/runners/rules.h"

namespace assay {

class LineRules {
 public:
  LineRules(const Rules& rules, bool fail_by_default);
  bool IsSkip(std::string_view line);
  bool IsFailure(std::string_view line);

 private:
  bool default_skip_, default_fail_;
  std::vector<Regex> skip_, fail_;
};

// Reads one stream: a gate's log, or what one test printed.
class Output {
 public:
  explicit Output(LineRules& rules) : rules_(rules) {}
  Output(const Output&) = delete;

  // `bare` is the line without the runner's prefix. A skip is put down to `test`, if the runner knows which printed it.
  void Line(std::string_view line, std::string_view bare, std::string_view test = {});
  void Line(std::string_view line) { Line(line, line); }
  void Text(std::string_view text);

  // Ends the stream and adds what it showed to `into`, as Findings::Absorb does.
  void CloseInto(Findings& into, const std::string& test = "");

  Findings findings;
  GtestLog gtest{findings};

 private:
  LineRules& rules_;
};

// The line without the "12: " that `ctest -V` puts before it.
std::string_view WithoutTestNumber(std::string_view line);

}  // namespace assay
