#include "tools/assay/bisect/bisect.h"

#include <memory>
#include <optional>

#include "probes/measure/ratio.h"
#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_comparison.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

class BisectCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("gate", "GATE", gate_, "The gate, as assay.toml defines it now");
    options.Required("--good", "REV", good_, "A commit at which it was good");
    options.Optional("--bad", "REV", bad_, "A commit at which it is bad; HEAD by default");
    options.Optional("--test", "NAME", test_, "Ask about this test alone");
    options.Flag("--slower", slower_, "Find a slowdown instead of a failure");
    options.Number("--threshold", "PERCENT", threshold_, 0, 1000,
                   "With --slower: the change that counts; 2.5 by default");
    options.Integer("--max-samples", "N", most_samples_, 2, 100'000,
                    "When to stop repeating a flaky test, and give a range; 500 by default");
    hosts_.Declare(options);
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    const bisect::Question question = Question();
    CatchInterrupts();
    const Workspace workspace = Workspace::Open();
    KeepRecords(workspace, out_, console);
    const bisect::OpenContext open = [&](const Workspace& at_commit) {
      const auto project = std::make_shared<const HostedProject>(at_commit, hosts_, Strings(), console);
      return std::shared_ptr<const Context>(project, &project->context());
    };
    const bisect::Listener listener{[&](const bisect::Step& step) { Show(step, console); },
                                    [&](const records::Comparison& found) { ShowComparison(found, console); },
                                    console.Meter()};
    const records::BisectResult result = bisect::Bisect(workspace, question, open, listener);
    Show(result, console);
    return ExitCode(result.verdict);
  }

 private:
  bisect::Question Question() const {
    if (threshold_ && !slower_) {
      throw Refused("--threshold goes with --slower");
    }
    if (slower_ && hosts_.share_card) {
      throw Refused("--slower measures time, so it never shares its card; leave out --share-card");
    }
    if (slower_ && hosts_.IsStrict()) {
      throw Refused("--slower measures time, and a strict run adds delays; leave out --strict and --strict-seed");
    }
    const double threshold = threshold_ ? *threshold_ / 100 : measure::kDefaultThreshold;
    return {.gate = gate_,
            .test = test_.value_or(""),
            .good = good_,
            .bad = bad_.value_or("HEAD"),
            .slower_by = slower_ ? std::optional(threshold) : std::nullopt,
            .most_samples = most_samples_.value_or(bisect::kDefaultMostSamples)};
  }

  static void Show(const bisect::Step& step, Console& console) {
    const std::string note = step.note.empty() ? "" : "(" + Cut(step.note, 200) + ")";
    console.Row({step.word, step.commit, Cut(step.subject, 50), note}, {7}, step.word, step.verdict);
  }

  static void Show(const records::BisectResult& result, Console& console) {
    constexpr std::size_t kMostShown = 20;
    console.Emit(result);
    if (result.outcome == records::BisectOutcome::kFound) {
      console.Say(fmt::format("first bad commit: {} {}", result.commit, result.subject));
    } else if (result.outcome == records::BisectOutcome::kRange) {
      console.Say(fmt::format("no commit is named; {} left:", Count(std::ssize(result.candidates), "candidate")));
      for (const std::string& candidate : First(result.candidates, kMostShown)) {
        console.Say("    " + candidate);
      }
      if (result.candidates.size() > kMostShown) {
        console.Say("    and more, which --json lists");
      }
    } else {
      console.Say("no commit is named");
    }
    console.Say("    " + result.reason);
    if (!result.log.empty()) {
      console.Say("    log: " + Near(result.log));
    }
    console.Say(fmt::format("{} in the range, {}, {} equal to another, {} stepped over",
                            Count(result.commits, "commit"), Count(result.runs, "run"), result.reused,
                            result.stepped_over.size()));
  }

  std::string gate_, good_;
  std::optional<std::string> bad_, test_, out_;
  bool slower_ = false;
  std::optional<double> threshold_;
  std::optional<int> most_samples_;
  HostFlags hosts_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeBisect() { return std::make_unique<BisectCommand>(); }

}  // namespace assay
