#include "tools/assay/cli/show_tests.h"

#include <algorithm>

#include "tools/assay/nightly/lane_history.h"
#include "tools/assay/runners/judgement.h"

namespace assay {
namespace {

constexpr std::size_t kShownAssertions = 5;

// What the judge writes in the place of an assertion. The cause of the crash is at the end of the log.
bool StandsForACrash(const std::string& assertion) { return assertion.starts_with("it was running when"); }

std::string OnOneLine(std::string_view reason) {
  Strings lines;
  for (const std::string_view line : Split(reason, '\n')) {
    if (!Trim(line).empty()) {
      lines.emplace_back(Trim(line));
    }
  }
  return Cut(Join(lines, " "), 200);
}

template <class Flaky>
void ShowCounts(const std::string& subject, const Flaky& flaky, Console& console) {
  const std::string where =
      (flaky.card.empty() ? "" : " on " + flaky.card) + (flaky.compute.empty() ? "" : " at compute " + flaky.compute);
  const std::string why = flaky.reason.empty() ? "" : ": " + OnOneLine(flaky.reason);
  console.Emit(flaky);
  console.Say(fmt::format("flaky: {} passed {} and failed {} on the same inputs{}, last {} ago{}", subject,
                          Count(flaky.passed, "time"), Count(flaky.failed, "time"), where,
                          Age(SecondsBetween(flaky.last_failed_us, NowMicroseconds())), why));
}

}  // namespace

void EmitTests(const TestRecords& tests, Console& console) {
  tests.ForEachPiece([&](const std::string& piece) { console.EmitLine(piece); });
}

void ShowAssertions(const records::GateResult& result, Console& console) {
  std::size_t shown = 0;
  for (std::size_t i = 0; i < std::min(result.assertions.size(), result.failed_tests.size()); ++i) {
    if (result.assertions[i].empty() || ++shown > kShownAssertions) {
      continue;
    }
    console.Say(fmt::format("    {}:", Cut(result.failed_tests[i], 200)));
    for (const std::string_view line : Split(result.assertions[i], '\n')) {
      console.Say(fmt::format("    | {}", line));
    }
  }
}

bool AssertionsExplain(const records::GateResult& result) {
  return !std::ranges::all_of(result.assertions, &std::string::empty) &&
         std::ranges::none_of(result.assertions, StandsForACrash);
}

void ShowFlaky(const records::FlakyGate& flaky, Console& console) { ShowCounts(flaky.gate, flaky, console); }

void ShowFlaky(const records::FlakyTest& flaky, Console& console) {
  const std::string name = FullName({.test = flaky.test, .parent = flaky.parent});
  ShowCounts(fmt::format("test {} of {}", name, flaky.gate), flaky, console);
}

}  // namespace assay
