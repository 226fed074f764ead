// What a stream of output cannot show by itself, and the programs that printed it can.
//
// Catch2 2, and GoogleTest when it is brief, print nothing before their summary, so only the command, or the programs
// that were seen to start, show that a summary is missing. doctest counts a test that a filter leaves out as skipped,
// so only the program's list of its tests shows how many the filter asked for. A stored log has no programs to look at.
//
// A program whose output is discarded, filtered or sent to a file may have skipped every test, or exited in the first.
// Unless its summary or its report turns up all the same, its tests count as a skip.
#pragma once

#include <functional>
#include <map>

#include "tools/assay/base/started_program.h"
#include "tools/assay/runners/calls.h"
#include "tools/assay/runners/doctest_filter.h"
#include "tools/assay/runners/findings.h"

namespace assay {

class Output;

// Runs a program as the gate was run, in a folder, and returns what it printed.
using AskProgram = std::function<std::string(const Strings& argv, const fs::path& folder)>;

class TestPrograms {
 public:
  // For a live run. $PWD is where its command started.
  void SetRun(Command command, Env env, AskProgram ask);

  // Adds the skips that the stream hides to its findings. Both may be called only after its last line.
  void CheckLog(Output& log);      // The gate's own.
  void CheckTest(Output& output);  // A test's, whose findings have its command if that is known.

  // Once every stream is checked: each program that was seen to start, whatever started it, owes one of them a summary.
  void CheckStarts(std::vector<StartedProgram> started, Findings& findings);
  // The same for the programs that printed elsewhere, given how many reports were read.
  void CheckHiddenOutput(std::vector<StartedProgram> started, std::int64_t reports, Findings& findings);
  // For a summary that is in none of the streams, as one in XML is.
  void CountSummary() { ++xml_summaries_; }

  // All the tests of a doctest program. It is asked once. Null if it cannot be asked, or lists none.
  const std::vector<DoctestCase>* DoctestCases(const fs::path& program, const fs::path& folder);

  bool is_live() const { return ask_ != nullptr; }

  bool is_frameworks_runner = false;  // The runner reads the frameworks' XML, and has nothing but the log to go by.

 private:
  using Launches = std::vector<Launch>;

  void Check(const Command& command, const fs::path& folder, Output& output);
  Launches Find(const Command& command, const fs::path& folder, const Strings& marks);
  bool IsRead(const StartedProgram& program) const;
  bool RunsTestsOfTheGate(const StartedProgram& program);
  bool Holds(const fs::path& program, const Strings& marks);
  std::int64_t OwedByCatch2(Launches launches) const;
  void CheckDoctest(const Command& command, const fs::path& folder, Output& output);
  std::optional<std::vector<DoctestCase>> Selected(const Launches& launches);
  bool AccountFor(const Launches& launches, Output& output);
  void SkipMarked(const Launch& launch, Findings& findings);

  Command command_;
  Env env_;
  AskProgram ask_;
  std::int64_t summaries_ = 0, xml_summaries_ = 0;  // Of any framework.
  // The brief runs of GoogleTest and the runs of Catch2 that gave a summary or are known to lack one, in all streams so
  // far.
  std::int64_t gtest_runs_ = 0, catch2_runs_ = 0;
  std::int64_t excused_runs_ = 0;  // Tests that skipped before any summary.
  bool reads_each_test_ = false;   // The runner has the output that CTest or Meson collected.
  std::map<std::pair<fs::path, Strings>, bool> holds_;
  std::map<fs::path, std::vector<DoctestCase>> cases_;
};

}  // namespace assay
