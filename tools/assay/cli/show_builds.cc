#include "tools/assay/cli/show_builds.h"

#include "tools/assay/cli/shared.h"
#include "tools/assay/run/build_gates.h"

namespace assay {
namespace {

// The word `pass` is kept for gates that ran.
std::string_view WordOf(const records::BuildResult& result) {
  return result.verdict == Verdict::kPass ? "built" : Name(result.verdict);
}

void Show(const records::BuildResult& result, Console& console) {
  const std::string time = result.seconds > 0 ? fmt::format("{:.2f} s", result.seconds) : "";
  console.Emit(result);
  console.Row({std::string(WordOf(result)), result.gate, time}, {12}, WordOf(result), result.verdict);
  if (result.verdict != Verdict::kPass) {
    console.Say("    " + result.reason);
  }
  if (!result.log.empty()) {
    ShowLogEnd(result.log, console);
    console.Say("    log: " + Near(result.log));
  }
}

}  // namespace

int ShowBuilds(const Context& context, const Gates& gates, bool clean, Console& console) {
  Tally tally;
  const Gates others = BuildGates(context, gates, clean, [&](const records::BuildResult& result) {
    Show(result, console);
    tally.Add(WordOf(result), result.verdict);
  });
  if (others.size() == gates.size()) {
    throw NotMeasured("no selected gate has a `build`");
  }
  const std::string rest = others.empty() ? "" : fmt::format(", {} with nothing to build", others.size());
  console.Say(fmt::format("{}: {}{}; none was run", Count(std::ssize(gates), "gate"), tally.Text(), rest));
  return ExitCode(tally.verdict());
}

}  // namespace assay
