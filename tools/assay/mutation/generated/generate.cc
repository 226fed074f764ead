#include "tools/assay/mutation/generated/generate.h"

#include <algorithm>

#include "tools/assay/mutation/generated/show.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/store/campaigns.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::MutantResult;
using records::Outcome;
using Gates = std::vector<const Gate*>;

// Of what several builds' gates say of one mutant, the highest counts. From kFinal on, nothing more is tried.
constexpr int kFinal = 3;
int Weight(Outcome outcome) {
  return outcome == Outcome::kNotReached    ? 0
         : outcome == Outcome::kSurvived    ? 1
         : outcome == Outcome::kNotMeasured ? 2
                                            : kFinal;
}

class Campaign {
 public:
  Campaign(Lab& lab, const Plan& plan, const Gates& gates, const GenerateOptions& options,
           const std::function<void(const MutantResult&)>& done)
      : lab_(lab), plan_(plan), options_(options), done_(done) {
    digest_ = DigestOfGates(workspace_.config(), lab.snapshot.tree, NamesOf(gates));
    for (const Gate* gate : gates) {
      Admit(*gate);
    }
    kept_.emplace(workspace_, fmt::format("{} {} {} {} {} {}", digest_, Join(files_), Join(cards_), options.rebuild,
                                          options.confirm, workspace_.config().mutants.LimitsText()));
  }

  void Run() {
    for (const Site& site : plan_.sites) {
      if (site.mutator == kUnread) {
        open_[&site].trial.reason = WhyUnread(plan_, site);
        Close(site);
        continue;
      }
      if (const MutantResult* then = options_.fresh ? nullptr : kept_->Find(site.mutant);
          then && Matches(*then, site)) {
        MutantResult result = *then;
        result.reused = true;
        done_(result);
        continue;
      }
      open_[&site].trial = {.outcome = Outcome::kNotReached, .reason = "no gate executes it"};
      for (const auto& [gate, why] : unready_) {
        if (Inputs(workspace_.config(), *gate).Has(*lab_.snapshot.Holder(site.file))) {
          open_[&site] = {{.reason = fmt::format("{} cannot run here: {}", gate->name, why)}, gate->name};
        }
      }
    }
    try {
      for (const Gates& stage : stages_) {
        if (open_.empty()) {
          break;
        }
        RunStage(lab_, plan_, stage, Open(), options_,
                 [&](const Site& site, const Discovery& finding) { Take(site, finding, &stage == &stages_.back()); });
      }
    } catch (const NotMeasured& error) {
      for (auto& item : open_) {
        item.second = {{.reason = Printable(error.what())}};
      }
    }
    for (const Site* site : Open()) {
      Close(*site);
    }
  }

 private:
  void Admit(const Gate& gate) {
    CheckInputPatterns(workspace_.config(), gate, lab_.snapshot.tree);
    try {
      if (gate.build.empty()) {
        throw NotMeasured("it has no `build`, which generated mutants need apart from its command");
      }
      std::ranges::copy(CheckReadiness(workspace_, lab_.snapshot, gate), std::back_inserter(files_));
      if (gate.needs.gpus != 0) {
        const CardDescription cards = Describe(MachineCards().Eligible(gate.needs));
        cards_.push_back(cards.card + cards.driver);
      }
    } catch (const NotMeasured& error) {
      unready_.emplace_back(&gate, Printable(error.what()));
      return;
    }
    const auto same = std::ranges::find_if(stages_, [&](const Gates& stage) {
      return stage.front()->build.Text() == gate.build.Text() && stage.front()->env == gate.env;
    });
    (same != stages_.end() ? *same : stages_.emplace_back()).push_back(&gate);
  }

  // The file may be an input of no gate, and so be missing from the digest.
  bool Matches(const MutantResult& then, const Site& site) const { return Has(then.files, Source(site)); }
  std::string Source(const Site& site) const { return plan_.FileOf(site).record.sha256 + " " + site.file; }

  std::vector<const Site*> Open() const {
    std::vector<const Site*> sites;
    for (const auto& item : open_) {
      sites.push_back(item.first);
    }
    return sites;
  }

  void Take(const Site& site, const Discovery& finding, bool last) {
    const std::scoped_lock lock(mutex_);
    Discovery& all = open_.at(&site);
    const double seconds = all.seconds + finding.seconds, build = all.trial.build_seconds + finding.trial.build_seconds;
    if (Weight(finding.trial.outcome) >= Weight(all.trial.outcome)) {
      all = finding;
      if (!finding.trial.log.empty()) {
        all.trial.log = Folder() / (site.mutant + ".log");
        fs::create_directories(Folder());
        fs::rename(finding.trial.log, all.trial.log);
      }
    }
    all.seconds = seconds;
    all.trial.build_seconds = build;
    if (last || Weight(all.trial.outcome) == kFinal) {
      Close(site);
    }
  }

  fs::path Folder() const { return GeneratedFolder(workspace_) / "mutants"; }

  void Close(const Site& site) {
    const Discovery finding = open_.extract(&site).mapped();
    const Trial& trial = finding.trial;
    const CardDescription& cards = trial.execution.cards;
    MutantResult result{.mutant = site.mutant,
                        .outcome = trial.outcome,
                        .gate = finding.gate,
                        .defect = InWords(plan_, site),
                        .reason = trial.reason,
                        .digest = digest_,
                        .files = files_,
                        .card = cards.card,
                        .compute = cards.compute,
                        .driver = cards.driver,
                        .build_seconds = trial.build_seconds,
                        .seconds = finding.seconds,
                        .finished_us = NowMicroseconds(),
                        .log = trial.log,
                        .file = site.file,
                        .line = site.line,
                        .mutator = site.mutator,
                        .change = ShortDiff(plan_, site)};
    result.files.push_back(Source(site));
    if (trial.outcome == Outcome::kKilled) {
      result.killed_by = First(trial.execution.judgement.failed_tests, 100);
    }
    if (trial.outcome == Outcome::kSurvived) {
      const bool race = site.mutator == "drop_barrier" || site.mutator == "drop_wait" || site.mutator == "plain_atomic";
      result.reason = race ? "every gate passed, as a race may by luck" : "every gate passed";
    }
    if (Weight(trial.outcome) < kFinal && site.mutator != kUnread) {
      result.diff = Folder() / (site.mutant + ".diff");
      WriteAtomic(result.diff, GitDiff(plan_, site));
    }
    // A build may have failed for want of disk, so that is tried again.
    if (trial.outcome != Outcome::kNotMeasured && trial.outcome != Outcome::kNotBuilt) {
      kept_->Add(result);
    }
    done_(result);
  }

  Lab& lab_;
  const Workspace& workspace_ = lab_.workspace;
  const Plan& plan_;
  const GenerateOptions& options_;
  const std::function<void(const MutantResult&)>& done_;
  std::string digest_;
  Strings files_, cards_;
  std::vector<Gates> stages_;
  std::vector<std::pair<const Gate*, std::string>> unready_;
  std::optional<KeptResults> kept_;
  std::map<const Site*, Discovery> open_;  // In the plan's order.
  std::mutex mutex_;
};

}  // namespace

Strings NamesOf(const std::vector<const Gate*>& gates) {
  Strings names;
  for (const Gate* gate : gates) {
    names.push_back(gate->name);
  }
  return names;
}

void RunGenerated(Lab& lab, const Plan& plan, const std::vector<const Gate*>& gates, const GenerateOptions& options,
                  const std::function<void(const MutantResult&)>& done) {
  Campaign(lab, plan, gates, options, done).Run();
}

}  // namespace assay
