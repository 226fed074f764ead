#include "tools/assay/cli/show_failure.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "tools/assay/runners/judgement.h"

namespace assay {
namespace {

using records::FailingSince;

constexpr std::int64_t kShownTests = 20;

std::string NewMark(const FailingSince& record) { return record.is_new ? " (new)" : ""; }

void ShowGate(const FailingSince& gate, Console& console) {
  const std::string lane = gate.lane.empty() ? "" : " in lane " + gate.lane;
  const std::string card = gate.card.empty() ? "" : " on " + gate.card;
  console.Say(fmt::format("failing: gate {}{}{}{}", gate.gate, lane, card, NewMark(gate)));
  console.Say("    " + gate.summary);
  if (!gate.bisect.empty()) {
    console.Say("    " + gate.bisect);
  }
}

void ShowTest(const FailingSince& test, const FailingSince& gate, Console& console) {
  const std::string name = Cut(FullName({.test = test.test, .parent = test.parent}), 200);
  const bool as_gate = test.summary == gate.summary;
  console.Say(fmt::format("    test {}{}{}", name, NewMark(test), as_gate ? ", since the same run" : ""));
  if (!as_gate) {
    console.Say("        " + test.summary);
  }
  if (!test.bisect.empty()) {
    console.Say("        " + test.bisect);
  }
}

}  // namespace

void ShowFailure(const GateFailure& failure, Console& console) {
  for (const std::string& line : failure.Lines()) {
    console.EmitLine(line);
  }
  ShowGate(failure.gate, console);
  const std::int64_t shown = std::min<std::int64_t>(std::ssize(failure.tests), kShownTests);
  for (std::int64_t i = 0; i < shown; ++i) {
    ShowTest(failure.tests[i], failure.gate, console);
  }
  if (shown > 0 && failure.failed_tests > shown) {
    console.Say(fmt::format("    and {}", Count(failure.failed_tests - shown, "more failed test")));
  }
}

}  // namespace assay
