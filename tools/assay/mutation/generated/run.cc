#include "tools/assay/mutation/generated/run.h"

#include <algorithm>
#include <ranges>

#include "tools/assay/mutation/generated/admitted_gates.h"
#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/mutation/generated/show.h"
#include "tools/assay/store/campaigns.h"

namespace assay {
namespace {

using records::MutantResult;
using records::Outcome;

std::string WhySurvived(const Site& site) {
  const bool race = Has({"drop_barrier", "drop_wait", "plain_atomic"}, site.mutator);
  return race ? "every gate passed, as a race may by luck" : "every gate passed";
}

bool IsIn(const Language& language, const Site& site) { return &LanguageOf(site.file) == &language; }

// The mutants of one language.
class GeneratedRun {
 public:
  GeneratedRun(Campaign& campaign, const Plan& plan, const Language& language, const Gates& gates,
               const GenerateOptions& options)
      : campaign_(campaign),
        plan_(plan),
        language_(language),
        options_(options),
        gates_(context_, gates, language.needs_build) {}

  void Run() {
    for (const Site& site : plan_.sites) {
      if (IsIn(language_, site)) {
        Open(site);
      }
    }
    try {
      const std::vector<Gates> stages = gates_.Stages();
      for (const Gates& stage : stages) {
        if (open_.empty()) {
          break;
        }
        const bool last = &stage == &stages.back();
        language_.run_stage(campaign_, plan_, stage, OpenSites(), options_,
                            [&](const Site& site, const SiteTrial& more) { Take(site, more, last); });
      }
    } catch (const NotMeasured& error) {
      for (auto& item : open_) {
        item.second = {{.reason = Printable(error.what())}};
      }
    }
    for (const Site* site : OpenSites()) {
      Close(*site);
    }
  }

 private:
  MutantResult Planned(const Site& site) const {
    // The file may be an input of no gate, and so be missing from the digest.
    const std::string source = plan_.FileOf(site).record.sha256 + " " + site.file;
    const std::string edit = fmt::format("{} {} {} {} {} {}", source, site.begin, site.end, options_.rebuild,
                                         options_.rerun_whole, site.replacement);
    MutantResult result{.mutant = site.mutant,
                        .defect = InWords(plan_, site),
                        .digest = gates_.key().digest,
                        .files = gates_.key().files,
                        .file = site.file,
                        .line = site.line,
                        .mutator = site.mutator,
                        .change = ShortDiff(plan_, site),
                        .key = campaign_.KeyOf(gates_.key(), edit),
                        .function = site.function,
                        .launch = site.launch};
    result.files.push_back(source);
    return result;
  }

  void Open(const Site& site) {
    if (site.mutator == kUnread) {
      open_[&site] = {{.reason = WhyUnread(plan_, site)}};
      return Close(site);
    }
    if (std::optional<MutantResult> stored = campaign_.Reusable(Planned(site))) {
      stored->function = site.function;  // Where a site stands is no part of the key.
      stored->launch = site.launch;
      return campaign_.Report(*stored);
    }
    open_[&site] = gates_.Start(site.file);
  }

  std::vector<const Site*> OpenSites() const {
    const auto sites = std::views::keys(open_);
    return {sites.begin(), sites.end()};
  }

  fs::path FileOf(const Site& site, const char* extension) const {
    return GeneratedFolder(context_.store.state()) / "mutants" / (site.mutant + extension);
  }

  void Take(const Site& site, const SiteTrial& more, bool last_stage) {
    const std::scoped_lock lock(mutex_);
    SiteTrial& all = open_.at(&site);
    all.Add(more.gate, more.trial);
    fs::path& log = all.trial.last.log;
    if (const fs::path kept = FileOf(site, ".log");
        !log.empty() && log != kept) {  // The worker will use its folder again.
      fs::create_directories(kept.parent_path());
      fs::rename(std::exchange(log, kept), kept);
    }
    if (last_stage || all.settled()) {
      Close(site);
    }
  }

  void Close(const Site& site) {
    const SiteTrial all = open_.extract(&site).mapped();
    MutantResult result = Planned(site);
    campaign_.Describe(all.trial, result);
    result.gate = all.gate;
    result.killed_by = First(result.killed_by, 100);
    if (result.outcome == Outcome::kSurvived) {
      result.reason = WhySurvived(site);
    }
    if (!all.settled() && site.mutator != kUnread) {
      result.diff = FileOf(site, ".diff");
      WriteAtomic(result.diff, GitDiff(plan_, site));
    }
    campaign_.Save(result);
    campaign_.Report(result);
  }

  Campaign& campaign_;
  const Context& context_ = campaign_.context();
  const Plan& plan_;
  const Language& language_;
  const GenerateOptions& options_;
  const AdmittedGates gates_;
  std::map<const Site*, SiteTrial> open_;  // In the plan's order.
  std::mutex mutex_;
};

// For a changed line whose mutant does not compile.
void RetryLine(MutantResult& result, const std::vector<Site>& spares, ChangedLines& again) {
  const auto on_its_line = [&](const Site& site) { return site.file == result.file && site.line == result.line; };
  if (std::ranges::any_of(spares, on_its_line)) {
    again[result.file].insert(result.line);
    return;
  }
  result.outcome = Outcome::kNotMeasured;
  result.reason = Printable(fmt::format("no mutant that was tried on the changed line {}:{} compiles; the last was {}",
                                        result.file, result.line, result.mutator));
}

}  // namespace

records::GeneratedSummary StartSummary(const Context& context, const Selection& selection, const Gates& gates,
                                       std::string scope) {
  records::GeneratedSummary summary{
      .gates = NamesOf(gates), .scope = std::move(scope), .equivalent = std::ssize(selection.excused)};
  summary.digest = DigestOfGates(context.config, context.snapshot.tree, summary.gates);
  for (const auto& item : selection.plan.files) {
    summary.in_macros += item.second.record.in_macros;
  }
  return summary;
}

void RunGenerated(Campaign& campaign, const Plan& plan, const Gates& gates, const GenerateOptions& options) {
  const WorkMeter::Counting counting(*campaign.context().meter, {"mutant", std::ssize(plan.sites)});
  for (const Language& language : Languages()) {
    if (std::ranges::any_of(plan.sites, [&](const Site& site) { return IsIn(language, site); })) {
      GeneratedRun(campaign, plan, language, gates, options).Run();
    }
  }
}

std::vector<MutantResult> RunSelection(const Context& context, const CampaignOptions& campaign_options,
                                       Selection& selection, const Gates& gates, const GenerateOptions& options,
                                       const Campaign::Done& done) {
  std::vector<MutantResult> results;
  ChangedLines again;
  Campaign campaign(context, campaign_options, [&](MutantResult result) {
    if (selection.of_a_change && result.outcome == Outcome::kNotBuilt) {
      RetryLine(result, selection.spares, again);
    }
    done(results.emplace_back(std::move(result)));
  });
  Plan& plan = selection.plan;
  std::vector<Site> tried;
  do {
    RunGenerated(campaign, plan, gates, options);
    std::ranges::move(plan.sites, std::back_inserter(tried));
    plan.sites = std::move(selection.spares);
    selection.spares = KeepOneALine(plan.sites, std::exchange(again, {}));
  } while (!plan.sites.empty());
  plan.sites = std::move(tried);
  return results;
}

}  // namespace assay
