#include "probes/measure/ratio.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_comparison.h"
#include "tools/assay/compare/in_turns.h"
#include "tools/assay/compare/series.h"

namespace assay {
namespace {

class CompareCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("base", "BASE", base_, "A probe's records or Google Benchmark's JSON; with --run, a command");
    options.Required("new", "NEW", new_, "The same, for what is new");
    options.Flag("--run", run_, "Time the two commands in turns, under the lease");
    options.Number("--threshold", "PERCENT", threshold_, 0, 1000, "The change that counts; 2.5 by default");
    options.Integer("--repetitions", "N", repetitions_, 0, INT32_MAX, "With --run: the fewest pairs; 15 by default");
    options.Number("--seconds", "SECONDS", seconds_, 0, 1e6,
                   "With --run: when to stop waiting for tight intervals; 10 by default");
    options.Number("--wait", "SECONDS", wait_, 0, 1e7, "With --run: how long to wait for the lease");
  }

  int Run(Console& console) override {
    if (!run_ && (repetitions_ || seconds_ || wait_)) {
      throw Refused("--repetitions, --seconds and --wait go with --run");
    }
    const double threshold = threshold_ ? *threshold_ / 100 : measure::kDefaultThreshold;
    const std::vector<records::Comparison> comparisons =
        run_ ? std::vector{InTurns(threshold, console)} : Compare(ReadSeries(base_), ReadSeries(new_), threshold);
    Tally tally;
    for (const records::Comparison& found : comparisons) {
      ShowComparison(found, console);
      tally.Add(Name(found.change), VerdictOf(found.change));
    }
    return ExitCode(tally.verdict());
  }

 private:
  records::Comparison InTurns(double threshold, Console& console) const {
    const auto show_log = [&console](const fs::path& log) { ShowLogEnd(log, console); };
    const TimedInTurns timed =
        TimeInTurns({base_, new_, threshold, repetitions_, seconds_, wait_, console.Remarks(), show_log});
    console.Emit(timed.before);
    console.Emit(timed.after);
    return timed.comparison;
  }

  std::string base_, new_;
  bool run_ = false;
  std::optional<double> threshold_, seconds_, wait_;
  std::optional<int> repetitions_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeCompare() { return std::make_unique<CompareCommand>(); }

}  // namespace assay
