// What `assay run` prints and writes. The records of each run go out at once. The text and the JUnit XML have one
// verdict for each gate, which under --repeat or on several hosts is the worst of its runs.
#pragma once

#include "tools/assay/cli/junit_file.h"
#include "tools/assay/run/hunt.h"

namespace assay {

class RunReport {
 public:
  struct Style {
    std::size_t name_width = 0;
    bool repeats = false, explains = false, reuses = false;
    std::string host_flags;  // For the next command.
  };
  RunReport(Console& console, JunitFile& junit, const Style& style) : console_(console), junit_(junit), style_(style) {}

  void Add(const GateRun& run);
  // After the gate's last run.
  void Conclude(const std::string& gate);

  // The notes on files, the count of verdicts, and what to run next.
  void Summarise(std::size_t gates);
  Verdict verdict() const { return tally_.verdict(); }

 private:
  void Show(const GateRun& run);
  void Show(const Hunt::Conclusion& conclusion);
  void Explain(const GateResult& result);

  Console& console_;
  JunitFile& junit_;
  Style style_;
  std::map<std::string, std::map<std::string, Hunt>> hunts_;  // By gate and host.
  std::map<std::string, GateRun> worst_;                      // Of each gate that is not concluded.
  Tally tally_;
  Strings again_;
  NameSet untracked_, created_, ignored_;
};

}  // namespace assay
