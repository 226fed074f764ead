#include "probes/measure/ratio.h"
#include "probes/measure/sampler.h"
#include "probes/measure/witness.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/compare/series.h"
#include "tools/assay/process/card_hold.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/process/supervisor.h"

namespace assay {
namespace {

using records::Change;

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
    Tally tally;
    for (const records::Comparison& found :
         run_ ? std::vector{InTurns(threshold, console)} : Compare(ReadSeries(base_), ReadSeries(new_), threshold)) {
      const std::string word(Name(found.change));
      const Verdict verdict = found.change == Change::kSlower         ? Verdict::kFail
                              : found.change == Change::kInconclusive ? Verdict::kNotMeasured
                                                                      : Verdict::kPass;
      const std::string figures = fmt::format("{:.4g} ms to {:.4g} ms, x{:.3f} ({:.3f} to {:.3f})", found.base_ms,
                                              found.new_ms, found.ratio, found.ratio_low, found.ratio_high);
      console.Emit(found);
      console.Row({word, found.arm, found.ratio > 0 ? figures : "", found.reason}, {12, 24}, word, verdict);
      tally.Add(word, verdict);
    }
    return ExitCode(tally.verdict());
  }

 private:
  records::Comparison InTurns(double threshold, Console& console) const {
    measure::Sampling sampling;
    sampling.repetitions = repetitions_.value_or(static_cast<int>(sampling.repetitions));
    sampling.seconds = seconds_.value_or(sampling.seconds);
    sampling.precision = threshold / 4;
    sampling.Check();
    CatchInterrupts();
    const CardHold lease(kLease, "a comparison", wait_.value_or(Gate().wait_timeout_s), console.Remarks());
    const TempFolder folder;
    std::array<records::Timing, 2> timings;
    std::vector<measure::Arm> arms;
    for (const std::string* script : {&base_, &new_}) {
      Job job{Command{*script}.Argv(), ".", CurrentEnv(), folder.path() / "log", {Gate().timeout_s}, lease.locks()};
      lease.Export(job.env);
      const auto timed = [job, script, &console] {
        const Ending ending = Supervise(job).ending;
        if (ending.kind == Ending::Kind::kInterrupted) {
          throw NotMeasured(ending.why);
        }
        if (ending.clean()) {
          return;
        }
        ShowLogEnd(job.log, console);
        throw Refused(Printable(fmt::format("`{}` failed, so its time means nothing: {}", *script, ending.Text())));
      };
      arms.push_back({&timings.at(arms.size()), [job] { fs::remove(job.log); }, timed, [] { return ""; }});
    }
    const measure::Watch watch;
    measure::Sample(arms, sampling);
    const records::Witness after = watch.After();
    for (const records::Timing& timing : timings) {
      if (timing.verdict != Verdict::kPass) {
        throw NotMeasured(timing.reason);
      }
    }
    const auto &before = timings[0].samples_ms, &now = timings[1].samples_ms;
    records::Comparison found = measure::Conclude("run", before, now, measure::RatioOfPairs(before, now), threshold);
    const auto withhold = [&](const std::string& why) {
      found.change = Change::kInconclusive;
      found.reason = why;
    };
    if (before.size() < measure::kFewestPairs) {
      withhold(fmt::format("a 99% interval needs {} pairs", measure::kFewestPairs));
    }
    if (const std::string why = measure::Disturbance(watch.before(), after); !why.empty()) {
      withhold(why);
    }
    console.Emit(watch.before());
    console.Emit(after);
    return found;
  }

  std::string base_, new_;
  bool run_ = false;
  std::optional<double> threshold_, seconds_, wait_;
  std::optional<int> repetitions_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeCompare() { return std::make_unique<CompareCommand>(); }

}  // namespace assay
