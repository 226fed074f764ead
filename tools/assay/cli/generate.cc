#include "tools/assay/cli/generate.h"

#include <algorithm>
#include <utility>

#include "tools/assay/mutation/curated/new_patch.h"
#include "tools/assay/mutation/generated/count.h"

namespace assay {
namespace {

using records::GeneratedSummary;

void ShowMutant(std::string_view word, const MutantResult& result, Console& console) {
  console.Row(
      {std::string(word), fmt::format("{}:{}  {}  {}", result.file, result.line, result.mutator, result.mutant)}, {12},
      word, Verdict::kFail);
  for (const std::string_view line : Split(result.change, '\n')) {
    console.Say(fmt::format("    {}", line));
  }
}

void ShowSummary(const GeneratedSummary& summary, const Tally& tally, Console& console) {
  const std::int64_t caught = summary.killed + summary.timeout, reached = caught + summary.survived;
  console.Say(fmt::format("{}: {}",
                          Count(reached + summary.not_reached + summary.not_built + summary.not_measured, "mutant"),
                          tally.Text()));
  if (reached > 0) {
    console.Say(fmt::format(
        "caught {} of {} reached ({}%) in {:.1f} s; {} rebuilt, {} equivalent, {} skipped in macros", caught, reached,
        100 * caught / reached, summary.seconds, summary.rebuilt, summary.equivalent, summary.in_macros));
  }
  if (summary.survived + summary.not_reached > 0) {
    console.Say("next: add a test that fails on each, or mark its line `// assay-equivalent: why it changes nothing`");
  }
}

// For a changed line whose mutant does not compile: it gets another, or it is not measured.
void RetryLine(MutantResult& result, const std::vector<Site>& spares, ChangedLines& again) {
  if (std::ranges::any_of(spares,
                          [&](const Site& site) { return site.file == result.file && site.line == result.line; })) {
    again[result.file].insert(result.line);
    return;
  }
  result.outcome = Outcome::kNotMeasured;
  result.reason = Printable(fmt::format("no mutant that was tried on the changed line {}:{} compiles; the last was {}",
                                        result.file, result.line, result.mutator));
}

void RemarkOnGaps(const Plan& plan, bool whole_files, Console& console) {
  std::int64_t unread = 0;
  for (const auto& [path, file] : plan.files) {
    if (!file.record.problem.empty()) {
      console.Remark(path + " may lack sites: " + Cut(file.record.problem, 300));
    }
    unread += std::ssize(file.record.unread);
  }
  if (whole_files && unread > 0) {
    console.Remark(
        fmt::format("no mutant for {} that libclang did not read; --list --json names them", Count(unread, "line")));
  }
}

// Survivors come first, since GitHub shows only a step's first warnings. Its runner reads either stream.
void Annotate(const Workspace& workspace, std::vector<MutantResult> shown, const std::vector<MutantResult>& results,
              bool of_change, const Console& console) {
  std::ranges::copy_if(results, std::back_inserter(shown), [&](const MutantResult& result) {
    return result.outcome == Outcome::kNotMeasured && (of_change || result.mutator == kUnread);
  });
  const std::string prefix(Trim(workspace.git().Try({"rev-parse", "--show-prefix"}).out, "\n"));
  for (const MutantResult& result : shown) {
    fmt::print(console.json() ? stderr : stdout, "{}", Annotation(result, prefix));
  }
}

int List(const Plan& plan, Console& console) {
  for (const auto& item : plan.files) {
    console.Emit(item.second.record);
  }
  for (const Site& site : plan.sites) {
    console.Emit(site);
    console.Say(fmt::format("{}  {}:{}  {}  {}{}", site.mutant, site.file, site.line, site.mutator, InWords(plan, site),
                            site.form == Form::kRebuild ? "  (rebuilt)" : ""));
  }
  return records::kExitPass;
}

}  // namespace

void GenerateFlags::Declare(Options& options) {
  options.Flag("--generate", generate_, "Generate mutants of C, C++ and CUDA code; the NAMEs are then paths");
  options.Flag("--rebuild", rebuild_, "With --generate: build each mutant by itself");
  options.Optional("--plan", "FILE", plan_,
                   "With --generate: write the sites to a new file, or run those of an existing one");
  options.Optional("--run-plan", "FILE", run_plan_, "With --generate: run the sites of a plan, which must exist");
  options.Flag("--confirm", confirm_, "With --generate: a kill needs the whole gate to fail twice; --since implies it");
  options.Repeated("--operator", "OP", operators_, "With --generate: only this operator's mutants");
  options.Flag("--switchable", switchable_, "With --generate: only mutants that can switch at run time");
  options.Repeated("--id", "ID", ids_, "With --generate: only this mutant");
  options.Integer("--sample", "N", sample_, 1, 1 << 30, "With --generate: only a random sample");
  options.Integer("--seed", "N", seed_, 0, 1 << 30, "The sample's seed; 0 by default");
  options.Flag("--list", list_, "With --generate: show the mutants, and run nothing");
  options.Flag("--export", export_, "With --id and --gate: write the mutants as curated patches");
  options.Optional("--report", "FILE", report_, "With --generate: write a mutation-testing-elements report");
  options.Flag("--github", github_, "With --generate: annotate survivors and unmeasured changes in GitHub Actions");
}

bool GenerateFlags::given() const {
  const std::map<std::string, bool> flags = {{"--rebuild", rebuild_},
                                             {"--confirm", confirm_},
                                             {"--plan", plan_.has_value()},
                                             {"--run-plan", run_plan_.has_value()},
                                             {"--operator", !operators_.empty()},
                                             {"--id", !ids_.empty()},
                                             {"--switchable", switchable_},
                                             {"--sample", sample_.has_value()},
                                             {"--list", list_},
                                             {"--export", export_},
                                             {"--report", report_.has_value()},
                                             {"--github", github_}};
  for (const auto& [name, used] : flags) {
    if (used && !generate_) {
      throw Refused(name + " goes with --generate");
    }
  }
  if (plan_ && run_plan_) {
    throw Refused("give --plan or --run-plan, not both");
  }
  if (seed_ && !sample_) {
    throw Refused("--seed goes with --sample");
  }
  return generate_;
}

Plan GenerateFlags::Choose(const Workspace& workspace, const Snapshot& snapshot, const Common& common, bool from_file,
                           std::vector<Excused>& excused, std::vector<Site>& spares, Console& console) const {
  for (const std::string& name : operators_) {
    if (!Has(OperatorNames(), name)) {
      throw Refused(Unknown("operator", name, OperatorNames()));
    }
  }
  Plan plan;
  Strings files;
  if (from_file) {
    plan = ParsePlan(ReadText(*PlanFile(), kMaxPlanBytes), *PlanFile(), workspace, snapshot);
  }
  for (const auto& item : plan.files) {
    files.push_back(item.first);
  }
  if (!from_file || !common.paths.empty() || common.since) {
    files = FilesToMutate(workspace, snapshot, common.paths);
  }
  ChangedLines changed;
  if (common.since) {
    changed = LinesChangedSince(workspace, snapshot, *common.since, files);
    if (!from_file) {
      files = ChangedAndIncluders(workspace.root(), files, changed);  // A header is read in its units.
    }
    for (const std::string& file : files) {
      if (from_file && changed.contains(file) && !plan.files.contains(file)) {
        throw Refused(Printable(
            fmt::format("{} has changed, and {} lacks it; remove the plan and write it again", file, *PlanFile())));
      }
    }
  }
  if (!from_file) {
    plan = ParsePlan(ListSites(workspace, snapshot, files, common.gates, common.options.fresh, console.Activity()),
                     "the listing", workspace, snapshot);
  }
  if (common.since) {
    std::erase_if(files, [&](const std::string& file) { return !changed.contains(file); });
  }
  const NameSet wanted(files.begin(), files.end());
  std::erase_if(plan.files, [&](const auto& item) { return !wanted.contains(item.first); });
  AddUnread(plan, changed);
  std::erase_if(plan.sites, [&](const Site& site) {
    return !wanted.contains(site.file) || (switchable_ && site.form == Form::kRebuild) ||
           (!operators_.empty() && site.mutator != kUnread && !Has(operators_, site.mutator)) ||
           (!ids_.empty() && !Has(ids_, site.mutant));
  });
  const ChangedLines without_own = common.since ? KeepChanged(plan, changed) : ChangedLines();
  for (const std::string& id : ids_) {
    if (std::ranges::count(plan.sites, id, &Site::mutant) == 0) {
      throw Refused(fmt::format("no chosen site has the id '{}'; --list shows them", Printable(id)));
    }
  }
  RemarkOnGaps(plan, !common.since, console);
  excused = TakeEquivalent(plan);
  if (common.since) {
    spares = KeepOneALine(plan.sites, changed);
  }
  if (const Strings bare = LinesOutsideSites(plan, without_own); !bare.empty()) {
    console.Remark(fmt::format("no mutant for {}: {}", Count(std::ssize(bare), "changed line"), Join(bare)));
  }
  Strings unread;
  for (const Site& site : plan.sites) {
    if (site.mutator == kUnread) {
      unread.push_back(fmt::format("{}:{}", site.file, site.line));
    }
  }
  if (!unread.empty()) {
    console.Remark(
        fmt::format("libclang did not read {}: {}", Count(std::ssize(unread), "changed line"), Join(unread)));
  }
  if (sample_) {
    KeepSample(plan.sites, *sample_, seed_.value_or(0));
  }
  return plan;
}

std::string GenerateFlags::Scope(const Workspace& workspace, const Common& common) const {
  Strings words;
  for (const std::string& path : common.paths) {
    words.push_back(workspace.PathOf(path).value_or("."));
  }
  if (common.since) {
    words.push_back("--since " + *common.since);
  }
  if (PlanFile()) {
    words.push_back("--plan " + fs::path(*PlanFile()).filename().string());
  }
  for (const std::string& name : operators_) {
    words.push_back("--operator " + name);
  }
  for (const std::string& id : ids_) {
    words.push_back("--id " + id);
  }
  if (switchable_) {
    words.emplace_back("--switchable");
  }
  if (sample_) {
    words.push_back(fmt::format("--sample {} --seed {}", *sample_, seed_.value_or(0)));
  }
  if (common.shard.given()) {
    words.emplace_back(kOneShard);
  }
  return Join(words, " ");
}

int GenerateFlags::Export(const Workspace& workspace, const Plan& plan, const Common& common, Console& console) const {
  if (const auto site = std::ranges::find(plan.sites, kUnread, &Site::mutator); site != plan.sites.end()) {
    throw Refused(site->mutant + " is no edit: " + WhyUnread(plan, *site));
  }
  for (const Site& site : plan.sites) {
    const Patch patch{.name = site.mutant, .defect = InWords(plan, site), .gate = common.gates.front()->name};
    const fs::path file = NewPatchFile(workspace, patch);
    WriteAtomic(file, PatchText(patch, GitDiff(plan, site)));
    console.Say(fmt::format("wrote {}; next: assay mutate {}", Near(file), site.mutant));
  }
  return records::kExitPass;
}

int GenerateFlags::Run(const Workspace& workspace, Common common, Console& console) const {
  const std::int64_t start_us = NowMicroseconds();
  if (export_ && (ids_.empty() || common.gates.size() != 1)) {
    throw Refused("--export takes --id and one --gate");
  }
  if (common.gates.empty()) {
    throw Refused("there is no gate to try mutants against");
  }
  const bool from_file = PlanFile() && Stat(*PlanFile()).value_or(FileStat()).size > 0;
  if (run_plan_ && !from_file) {
    throw Refused(Printable(*run_plan_) + " is absent or empty; --plan writes a plan");
  }
  if (common.shard.given() && (list_ || export_ || (plan_ && !from_file))) {
    throw Refused("--shard divides a run; it does not go with --list, --export or the writing of a plan");
  }
  if (PlanFile()) {
    workspace.NoteWritten(*PlanFile());
  }
  if (report_ && fs::is_directory(*report_)) {
    throw Refused("--report names a folder, not a file");
  }
  if (report_) {
    workspace.NoteWritten(*report_);
  }
  const Snapshot snapshot = workspace.Snap();
  std::vector<Excused> excused;
  std::vector<Site> spares;
  Plan plan = Choose(workspace, snapshot, common, from_file, excused, spares, console);
  if (export_) {
    return Export(workspace, plan, common, console);
  }
  if (list_) {
    return List(plan, console);
  }
  if (plan_ && !from_file) {
    WriteAtomic(*plan_, plan.Text());
    console.Remark(
        fmt::format("wrote {} to {}; the same command now runs them", Count(std::ssize(plan.sites), "site"), *plan_));
    return records::kExitPass;
  }
  const bool unparsed =
      std::ranges::any_of(plan.files, [](const auto& item) { return !item.second.record.problem.empty(); });
  if (plan.sites.empty() && !common.since && (unparsed || excused.empty())) {
    throw NotMeasured("no mutant was found in " + Count(std::ssize(plan.files), "file"));
  }
  common.shard.Keep(Shard::Of::kMutants, plan.sites, &Site::mutant, workspace, snapshot, console);
  if (common.shard.given()) {
    spares.clear();  // A merge takes only the mutants of the shards' plan.
  }

  GeneratedSummary summary{
      .gates = NamesOf(common.gates), .scope = Scope(workspace, common), .equivalent = std::ssize(excused)};
  summary.digest = DigestOfGates(workspace.config(), snapshot.tree, summary.gates);
  for (const auto& item : plan.files) {
    summary.in_macros += item.second.record.in_macros;
  }
  std::vector<MutantResult> results;
  std::map<std::string, int> unmeasured;
  Tally tally;
  Lab lab{workspace, snapshot, common.wait_s, console.Remarks(), console.Activity()};
  common.options.rebuild = rebuild_;
  common.options.confirm = confirm_ || common.since;
  ChangedLines again;
  const auto take = [&](MutantResult result) {
    if (common.since && result.outcome == Outcome::kNotBuilt) {
      RetryLine(result, spares, again);
    }
    console.Emit(results.emplace_back(result));
    const Verdict verdict = result.outcome == Outcome::kNotBuilt ? Verdict::kPass : VerdictOf(result.outcome);
    tally.Add(Name(result.outcome), verdict);
    if (verdict == Verdict::kNotMeasured) {
      ++unmeasured[result.reason];
    }
    if (verdict == Verdict::kFail) {
      ShowMutant(Name(result.outcome), result, console);
    }
  };
  std::vector<Site> tried;
  do {
    RunGenerated(lab, plan, common.gates, common.options, take);
    std::ranges::move(plan.sites, std::back_inserter(tried));
    plan.sites = std::move(spares);
    spares = KeepOneALine(plan.sites, std::exchange(again, {}));
  } while (!plan.sites.empty());
  plan.sites = std::move(tried);
  summary.finished_us = NowMicroseconds();
  summary.seconds = static_cast<double>(summary.finished_us - start_us) / 1e6;
  const GeneratedCampaign campaign = CountCampaign(summary, results);
  summary = campaign.summary;
  StoreCampaign(workspace, campaign);
  console.Emit(summary);
  if (report_) {
    WriteAtomic(*report_, ElementsReport(plan, results, excused));
  }
  if (github_) {
    Annotate(workspace, campaign.survivors, results, common.since.has_value(), console);
  }
  if (results.empty()) {
    console.Remark("nothing to try: no mutant is on a changed line, in this shard, or without an excuse");
    return records::kExitPass;
  }
  for (const auto& [reason, count] : unmeasured) {
    console.Say(fmt::format("{} not measured: {}", Count(count, "mutant"), reason));
  }
  ShowSummary(summary, tally, console);
  return summary.not_built == std::ssize(results) ? records::kExitNotMeasured : ExitCode(tally.verdict());
}

}  // namespace assay
