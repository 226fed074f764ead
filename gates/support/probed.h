// A probe's run, for gates that check its bytes and not its speed.
#pragma once

#include <sstream>

#include "fixtures/program.h"
#include "gates/support/gate.h"
#include "records/probe_kinds.h"

namespace gates {

template <class R>
struct Probed : fixtures::Finished {
  std::vector<R> results;
};

template <class R>
Probed<R> Probe(const std::string& name, std::vector<std::string> arguments) {
  // Figures from a busy test machine are not handed in as measurements.
  arguments.insert(arguments.begin(),
                   {"/usr/bin/env", "-u", records::kRecordsVariable, BinaryFolder() / ("assay-probe-" + name), "--json",
                    "--repetitions", "5", "--seconds", "0"});
  Probed<R> probed{fixtures::RunProgram(arguments)};
  std::istringstream lines(probed.out);
  for (std::string line; std::getline(lines, line);) {
    if (records::KindOfLine(line) == R::kKind.name) probed.results.push_back(records::Read<R>(line));
  }
  return probed;
}

// Why an arm has no checked samples. A run that was only disturbed has them.
inline std::string Flaw(const records::Timing& result) {
  return result.samples_ms.size() >= 5 && result.gb_per_s > 0 ? ""
         : result.reason.empty()                              ? "no samples"
                                                              : result.reason;
}

}  // namespace gates
