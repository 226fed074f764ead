#include "tools/assay/cli/generate.h"

#include <algorithm>
#include <utility>

#include "tools/assay/cli/sensitivity.h"
#include "tools/assay/mutation/curated/new_patch.h"
#include "tools/assay/mutation/generated/count.h"
#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/mutation/generated/show.h"
#include "tools/assay/mutation/generated/survivors.h"

namespace assay {
namespace {

using records::GeneratedSummary;

bool IsCaughtStrictly(const MutantResult& result) {
  return result.strict_outcome == Name(Outcome::kKilled) || result.strict_outcome == Name(Outcome::kTimeout);
}

void ShowMutant(std::string_view word, const MutantResult& result, Console& console) {
  console.Row(
      {std::string(word), fmt::format("{}:{}  {}  {}{}", result.file, result.line, result.mutator, result.mutant,
                                      IsCaughtStrictly(result) ? "  (a strict run catches it)" : "")},
      {12}, word, Verdict::kFail);
  for (const std::string_view line : Split(result.change, '\n')) {
    console.Say(fmt::format("    {}", line));
  }
}

void ShowGroup(const SurvivorGroup& group, Console& console) {
  if (group.unreached > 0) {
    const std::string_view word = Name(Outcome::kNotReached);
    const std::string text = fmt::format("{}:{}  no gate reaches any of the {} in {}", group.file, group.line,
                                         Count(group.unreached, "mutant"), group.function);
    console.Row({std::string(word), text}, {12}, word, Verdict::kFail);
  }
  if (!group.survivors.empty()) {
    console.Say(fmt::format("{}, {}{}:", group.file,
                            group.function.empty() ? "outside functions" : "in " + group.function,
                            group.launch ? ", only in the choice of a launch configuration" : ""));
  }
  for (const MutantResult& result : group.survivors) {
    ShowMutant(Name(result.outcome), result, console);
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
}

void ShowNextStep(const std::vector<MutantResult>& survivors, Console& console) {
  if (const std::int64_t count = std::ranges::count_if(survivors, IsCaughtStrictly); count > 0) {
    console.Say(fmt::format("a strict run catches {}; to make it the rule, add `strict = true` to the gate",
                            Count(count, "survivor")));
  }
  if (!survivors.empty()) {
    console.Say(fmt::format(
        "next: add a test that fails on each, or mark its line `{} assay-equivalent: why it changes nothing`",
        LanguageOf(survivors.front().file).comment_starts.front()));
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

int Export(const Workspace& workspace, const Plan& plan, const Gate& gate, Console& console) {
  if (const auto site = std::ranges::find(plan.sites, kUnread, &Site::mutator); site != plan.sites.end()) {
    throw Refused(site->mutant + " is no edit: " + WhyUnread(plan, *site));
  }
  for (const Site& site : plan.sites) {
    const Patch patch{.name = site.mutant, .defect = InWords(plan, site), .gate = gate.name};
    const fs::path file = NewPatchFile(workspace, patch);
    WriteAtomic(file, PatchText(patch, GitDiff(plan, site)));
    console.Say(fmt::format("wrote {}; next: assay mutate {}", Near(file), site.mutant));
  }
  return records::kExitPass;
}

int WritePlan(const Plan& plan, const std::string& file, Console& console) {
  WriteAtomic(file, plan.Text());
  console.Remark(
      fmt::format("wrote {} to {}, and ran none; --run-plan runs them", Count(std::ssize(plan.sites), "site"), file));
  return records::kExitPass;
}

bool HasContent(const std::string& file) { return Stat(file).value_or(FileStat()).size > 0; }

// Emits each record as it comes. People get the survivors at the end, by function, and the rest as counts.
class ResultPrinter {
 public:
  explicit ResultPrinter(Console& console) : console_(console) {}

  void Add(const MutantResult& result) {
    const Verdict verdict = VerdictOfGenerated(result.outcome);
    console_.Emit(result);
    tally_.Add(Name(result.outcome), verdict);
    if (verdict == Verdict::kNotMeasured) {
      ++unmeasured_[result.reason];
    }
  }

  Verdict Finish(const GeneratedSummary& summary, const std::vector<MutantResult>& results) const {
    for (const SurvivorGroup& group : GroupSurvivors(results)) {
      ShowGroup(group, console_);
    }
    for (const auto& [reason, count] : unmeasured_) {
      console_.Say(fmt::format("{} not measured: {}", Count(count, "mutant"), reason));
    }
    ShowSummary(summary, tally_, console_);
    return tally_.verdict();
  }

 private:
  Console& console_;
  Tally tally_;
  std::map<std::string, int> unmeasured_;  // By reason.
};

}  // namespace

void GenerateFlags::Declare(Options& options) {
  options.Flag("--generate", generate_,
               "Generate mutants of C, C++, CUDA, Python and Triton; the NAMEs are then paths");
  options.Flag("--sensitivity", sensitivity_,
               "Find how wrong each kernel's results can be while gates pass; the NAMEs are then paths");
  options.Flag("--rebuild", options_.rebuild, "With --generate: build each mutant by itself, and start Python afresh");
  options.Optional("--plan", "FILE", plan_to_write_, "With either: write the sites to a new file, and run nothing");
  options.Optional("--run-plan", "FILE", choice_.plan_file, "With either: run the sites of a plan, which must exist");
  options.Flag("--confirm", options_.rerun_whole,
               "With --generate: check a kill with the whole gate, not only its failing test");
  options.Repeated("--operator", "OP", choice_.operators, "With --generate: only this operator's mutants");
  options.Flag("--switchable", choice_.switchable, "With --generate: only mutants that can switch at run time");
  options.Repeated("--id", "ID", choice_.ids, "With --generate: only this mutant");
  options.Integer("--sample", "N", choice_.sample, 1, 1 << 30, "With --generate: only a random sample");
  options.Integer("--seed", "N", choice_.seed, 0, 1 << 30, "The sample's seed; 0 by default");
  options.Flag("--list", list_, "With --generate: show the mutants, and run nothing");
  options.Flag("--export", export_, "With --id and --gate: write the mutants as curated patches");
  options.Optional("--report", "FILE", report_, "With --generate: write a mutation-testing-elements report");
  options.Flag("--github", github_, "With --generate: annotate survivors and unmeasured changes in GitHub Actions");
}

bool GenerateFlags::given() const {
  const std::map<std::string, bool> flags = {{"--rebuild", options_.rebuild},
                                             {"--confirm", options_.rerun_whole},
                                             {"--operator", !choice_.operators.empty()},
                                             {"--id", !choice_.ids.empty()},
                                             {"--switchable", choice_.switchable},
                                             {"--sample", choice_.sample.has_value()},
                                             {"--list", list_},
                                             {"--export", export_},
                                             {"--report", report_.has_value()},
                                             {"--github", github_}};
  for (const auto& [name, used] : flags) {
    if (used && !generate_) {
      throw Refused(name + " goes with --generate");
    }
  }
  if ((plan_to_write_ || choice_.plan_file) && !generate_ && !sensitivity_) {
    throw Refused(fmt::format("{} goes with --generate or --sensitivity", plan_to_write_ ? "--plan" : "--run-plan"));
  }
  if (plan_to_write_ && choice_.plan_file) {
    throw Refused("give --plan or --run-plan, not both");
  }
  if (choice_.seed && !choice_.sample) {
    throw Refused("--seed goes with --sample");
  }
  return generate_ || sensitivity_;
}

void GenerateFlags::RefuseMixedFlags(const Common& common) const {
  if (sensitivity_ && (generate_ || common.since || common.shard.given())) {
    throw Refused("--sensitivity does not go with --generate, --since or --shard");
  }
  if (export_ && (choice_.ids.empty() || common.gates.size() != 1)) {
    throw Refused("--export takes --id and one --gate");
  }
  if (plan_to_write_ && (list_ || export_)) {
    throw Refused("--plan does not go with --list or --export");
  }
  if (common.gates.empty()) {
    throw Refused("there is no gate to try mutants against");
  }
  if (common.shard.given() && (list_ || export_ || plan_to_write_)) {
    throw Refused("--shard divides a run; it does not go with --list, --export or --plan");
  }
}

void GenerateFlags::CheckFiles(const Workspace& workspace) const {
  // A command that was meant to run the plan must not pass by writing it again.
  if (plan_to_write_ && HasContent(*plan_to_write_)) {
    throw Refused(Printable(*plan_to_write_) + " exists; --run-plan runs a plan, and --plan writes only a new file");
  }
  if (choice_.plan_file && !HasContent(*choice_.plan_file)) {
    throw Refused(Printable(*choice_.plan_file) + " is absent or empty; --plan writes a plan");
  }
  if (report_ && fs::is_directory(*report_)) {
    throw Refused("--report names a folder, not a file");
  }
  for (const std::optional<std::string>& file : {plan_to_write_, choice_.plan_file, report_}) {
    if (file) {
      workspace.NoteWritten(*file);
    }
  }
}

int GenerateFlags::Run(const Workspace& workspace, const Common& common, Console& console) {
  RefuseMixedFlags(common);
  CheckFiles(workspace);
  const HostedProject project(workspace, common.hosts, common.lanes, console);
  if (sensitivity_) {
    return RunSensitivity(workspace, project.context(), common, console);
  }
  choice_.paths = common.paths;
  choice_.since = common.since;
  Selection selection = SelectSites(project.context(), workspace, choice_, common.gates, common.campaign.fresh);
  if (export_) {
    return Export(workspace, selection.plan, *common.gates.front(), console);
  }
  if (list_) {
    return List(selection.plan, console);
  }
  if (plan_to_write_) {
    return WritePlan(selection.plan, *plan_to_write_, console);
  }
  selection.RequireMutants();
  return Try(workspace, project.context(), common, selection, console);
}

int GenerateFlags::RunSensitivity(const Workspace& workspace, const Context& context, const Common& common,
                                  Console& console) const {
  const SensitivityChoice choice{common.paths, choice_.plan_file, common.gates, common.campaign};
  if (plan_to_write_) {
    return WritePlan(PlanSensitivity(context, workspace, choice), *plan_to_write_, console);
  }
  const std::vector<records::KernelSensitivity> kernels = MeasureSensitivity(context, workspace, choice);
  KeepSensitivity(workspace.state(), kernels);
  return ShowSensitivity(kernels, console);
}

int GenerateFlags::Try(const Workspace& workspace, const Context& context, const Common& common, Selection& selection,
                       Console& console) const {
  GeneratedSummary summary = StartSummary(context, selection, common.gates, choice_.Text(workspace));
  common.shard.Keep(Shard::Of::kMutants, selection.plan.sites, &Site::mutant, workspace, context.snapshot, console);
  if (common.shard.given()) {
    selection.spares.clear();  // A merge takes only the mutants of the shards' plan.
    summary.scope = Trim(fmt::format("{} {}", summary.scope, kOneShard));
  }
  ResultPrinter printer(console);
  const std::vector<MutantResult> results = RunSelection(context, common.campaign, selection, common.gates, options_,
                                                         [&](const MutantResult& result) { printer.Add(result); });

  summary.finished_us = NowMicroseconds();
  summary.seconds = static_cast<double>(summary.finished_us - start_us_) / 1e6;
  const GeneratedCampaign campaign = CountCampaign(summary, results);
  context.store.Add(campaign);
  console.Emit(campaign.summary);
  if (report_) {
    WriteAtomic(*report_, ElementsReport(selection.plan, results, selection.excused));
  }
  if (results.empty()) {
    console.Remark("nothing to try: no mutant is on a changed line, in this shard, or without an excuse");
    return records::kExitPass;
  }
  const Verdict verdict = printer.Finish(campaign.summary, results);
  ShowNextStep(campaign.survivors, console);
  if (github_) {
    Annotate(workspace, campaign.survivors, results, selection.of_a_change, console);
  }
  const bool none_compiles = campaign.summary.not_built == std::ssize(results);
  return none_compiles ? records::kExitNotMeasured : ExitCode(verdict);
}

}  // namespace assay
