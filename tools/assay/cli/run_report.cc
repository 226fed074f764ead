#include "tools/assay/cli/run_report.h"

#include "tools/assay/cli/show_tests.h"
#include "tools/assay/run/run_gates.h"

namespace assay {

void RunReport::Add(const GateRun& run) {
  console_.Emit(run.result);
  for (const std::string& line : run.handed) {
    console_.EmitLine(line);
  }
  EmitTests(run.tests, console_);
  ignored_.insert(run.result.ignored.begin(), run.result.ignored.end());
  untracked_.insert(run.result.untracked.begin(), run.result.untracked.end());
  created_.insert(run.result.created.begin(), run.result.created.end());
  if (style_.repeats) {
    hunts_[run.result.gate][run.host].Add(run);
  } else {
    Show(run);
  }
}

void RunReport::Conclude(const std::string& gate) {
  for (auto& [host, hunt] : std::exchange(hunts_[gate], {})) {
    Show(hunt.Conclude());
  }
  auto worst = worst_.extract(gate);
  if (worst.empty()) {
    return;
  }
  const GateResult& result = worst.mapped().result;
  junit_.Add(result, worst.mapped().tests);
  tally_.Add(Name(result.verdict), result.verdict);
  if (result.verdict != Verdict::kPass) {
    again_.push_back(gate);
  }
}

void RunReport::Show(const Hunt::Conclusion& conclusion) {
  Show(conclusion.worst);
  std::int64_t runs = 0;
  Strings counts;
  for (const auto& [verdict, count] : conclusion.runs) {
    runs += count;
    counts.push_back(fmt::format("{} {}", count, Name(verdict)));
  }
  console_.Say(fmt::format("    {}: {}", Count(runs, "run"), Join(counts)));
  if (conclusion.flaky_gate) {
    console_.Emit(*conclusion.flaky_gate);
  }
  for (const records::FlakyTest& flaky : conclusion.flaky_tests) {
    ShowFlaky(flaky, console_);
  }
}

void RunReport::Show(const GateRun& run) {
  const GateResult& result = run.result;
  ShowResult(result, style_.name_width, console_, run.host);
  if (style_.explains) {
    Explain(result);
  }
  KeepWorse(worst_.try_emplace(result.gate, run).first->second, run);
}

void RunReport::Explain(const GateResult& result) {
  if (!style_.reuses) {
    console_.Say("    ran because --changed was not given");
  } else if (!result.ran_because.empty()) {
    console_.Say("    ran because " + result.ran_because);
  }
}

void RunReport::Summarise(std::size_t gates) {
  RemarkOnUntracked({untracked_.begin(), untracked_.end()}, console_);
  if (!ignored_.empty()) {
    console_.Remark(fmt::format("note: the run read {}, which git ignores, so no other checkout has it.",
                                Some({ignored_.begin(), ignored_.end()}, 10)));
  }
  if (!created_.empty()) {
    console_.Remark(
        fmt::format("note: the run created {}. Ignore it, or declare it in `outputs`, or it is an input next time.",
                    Some({created_.begin(), created_.end()}, 10)));
  }
  console_.Say(fmt::format("{}: {}", Count(static_cast<std::int64_t>(gates), "gate"), tally_.Text()));
  if (!again_.empty()) {
    console_.Say("next: assay run " + Join(again_, " ") + style_.host_flags);
  }
}

}  // namespace assay
