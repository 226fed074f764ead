// Reads one stream of any program's output: a gate's log, or what one test printed. It knows the frameworks that may
// run inside another runner, the reports of tools, printed skips and failures, and the errors of a build.
#pragma once

#include <array>

#include "tools/assay/runners/catch2_log.h"
#include "tools/assay/runners/doctest_log.h"
#include "tools/assay/runners/ggml_log.h"
#include "tools/assay/runners/gtest_log.h"
#include "tools/assay/runners/line_rules.h"

namespace assay {

class Output {
 public:
  explicit Output(LineRules& rules) : rules_(rules) {}
  Output(const Output&) = delete;

  // `bare` is the line without the runner's prefix. A skip or a tool's report is put down to `test`, if the runner
  // knows which printed it.
  void Line(std::string_view line, std::string_view bare, std::string_view test = {});
  void Line(std::string_view line) { Line(line, line); }
  void Text(std::string_view text);

  // These end the stream and add what it showed to `into`, as output of no test or of one. A failed test that has no
  // assertion gets the last lines.
  void CloseInto(Findings& into);
  void CloseInto(Findings& into, const TestId& test);
  // Only ends it, for a runner that takes `findings` as its own.
  void End();

  bool is_gates_log = false;
  bool is_echo = false;  // A report holds this output too, along with the commands that printed it.
  bool gave_up = false;  // Its runner calls the test skipped, so its program may rightly have printed no summary.
  fs::path folder;       // Where the command in `findings` ran, if not where the gate's did.
  Findings findings;
  GtestLog gtest{findings};
  Catch2Log catch2{findings};
  DoctestLog doctest{findings};

 private:
  void EndFrameworks();
  void ReadEndOfChild(std::string_view line);
  bool ReadCommand(std::string_view line);
  bool ReadByFrameworks(std::string_view line);
  bool ReadOwnFailure(std::string_view line, std::string_view bare);
  bool ReadOwnSkip(std::string_view line, std::string_view bare);
  void ReadReport(std::string_view line, const ToolReport& report);
  void CountedSkips(std::string_view line, const ToolReport& report);
  void ToolFailure(std::string_view line, std::string_view tool);
  void PrintedSkip(std::string_view line, std::string_view reason);
  void ReadBuildErrors(std::string_view line);
  std::string LastLines() const;

  LineRules& rules_;
  GgmlLog ggml_{findings};
  std::string running_;                // The test that printed this line, if that is known.
  std::int64_t uncounted_prints_ = 0;  // Printed skips that no summary has counted yet.
  std::string empty_part_;
  bool has_full_part_ = false;
  std::array<std::string, 8> last_lines_;
  std::size_t lines_ = 0;
};

// The line without the "12: " that `ctest -V` puts before it.
std::string_view WithoutTestNumber(std::string_view line);

// The words of a command as CTest shows it, with quotes around each argument and no escapes inside them.
Strings CtestWords(std::string_view shown);

}  // namespace assay
