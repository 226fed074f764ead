#include "tools/assay/runners/judge.h"

#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_tests.h"
#include "tools/assay/run/gate_result.h"

namespace assay {
namespace {

class JudgeCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    rules_.Declare(options);
    options.Integer("--exit-code", "N", code_, -255, 255, "The run's exit code; -N or 128 + N after signal N");
    options.Required("--log", "FILE", log_, "Its output, or - for standard input");
    options.Repeated("--report", "FILE", reports_, "Its JUnit XML, or CTest's LastTest.log");
  }

  int Run(Console& console) override {
    Judge judge(rules_.Read());
    if (!code_) {
      throw Refused("--exit-code is required");
    }
    bool first = true;
    ReadPieces(log_, [&](std::string_view piece) {
      if (std::exchange(first, false)) {
        RefuseUtf16(piece, log_);
      }
      judge.Log(piece);
    });
    const std::string runner = rules_.Read().runner;
    if (!reports_.empty() && !FindRunner(runner).has_report) {
      throw Refused(fmt::format("the runner {} has no report", runner));
    }
    for (const std::string& report : reports_) {
      Stat(report) ? judge.Report(report) : judge.Gap(fmt::format("the report {} is missing", report));
    }
    GateResult result{
        .gate = fs::path(log_).filename(), .runner = runner, .exit_code = *code_ < 0 ? 128 - *code_ : *code_};
    const Judgement judgement = judge.Finish({Ending::Kind::kExited, static_cast<int>(result.exit_code)});
    Describe(judgement, result);
    if (console.json()) {
      console.Emit(result);
      EmitTests({result.gate, judgement.tests}, console);
    }
    ShowResult(result, 0, console);
    return ExitCode(result.verdict);
  }

 private:
  RuleFlags rules_;
  std::optional<int> code_;
  std::string log_;
  Strings reports_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeJudge() { return std::make_unique<JudgeCommand>(); }

}  // namespace assay
