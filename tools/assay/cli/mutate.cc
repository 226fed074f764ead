#include <algorithm>

#include "tools/assay/cli/generate.h"
#include "tools/assay/mutation/curated/new_patch.h"
#include "tools/assay/mutation/curated/run.h"
#include "tools/assay/mutation/curated/select.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

// A row for each curated mutant, as its result comes.
class MutantTable {
 public:
  MutantTable(const std::vector<Patch>& patches, bool old_tests, Console& console)
      : old_tests_(old_tests), console_(console) {
    std::vector<Strings> rows = {{"MUTANT", "GATE", "BASELINE    ", "OUTCOME     "}};
    if (old_tests) {
      rows.front().emplace_back("WITH OLD TESTS");
    }
    for (const Patch& patch : patches) {
      rows.push_back({patch.name, patch.gate});
    }
    widths_ = Widths(rows);
    console.Row(rows.front(), widths_);
  }

  void Add(const records::MutantResult& result) {
    const Verdict verdict = VerdictOf(result.outcome);
    const bool names_tests = result.outcome == records::Outcome::kKilled && !result.killed_by.empty();
    Strings row = {result.mutant, result.gate, result.baseline, std::string(Name(result.outcome))};
    if (old_tests_) {
      row.push_back(result.old_tests_outcome);
    }
    row.push_back((result.reused ? "(reused) " : "") +
                  Cut(names_tests ? Some(result.killed_by, 2) : result.reason, 600));
    console_.Emit(result);
    console_.Row(row, widths_, Name(result.outcome), verdict);
    tally_.Add(Name(result.outcome), verdict);
    gates_.insert(result.gate);
    ++mutants_;
    if (verdict == Verdict::kPass) {
      return;
    }
    again_.push_back(ShellQuote(result.mutant));
    if (!result.log.empty()) {
      console_.Say("    log: " + Near(result.log));
    }
  }

  Verdict Finish(const Store& store, const std::string& host_flags) {
    for (const std::string& gate : gates_) {
      if (const std::optional<records::UnprovenTests> unproven = Unproven(store, gate)) {
        Show(*unproven);
      }
    }
    console_.Say(fmt::format("{}: {}", Count(mutants_, "mutant"), tally_.Text()));
    if (!again_.empty()) {
      const char* remedy =
          tally_.verdict() == Verdict::kFail ? "mend the tests or the patch" : "deal with the causes above";
      console_.Say(fmt::format("next: {}, and run: assay mutate {}{}", remedy, Join(again_, " "), host_flags));
    }
    return tally_.verdict();
  }

 private:
  void Show(const records::UnprovenTests& unproven) {
    console_.Emit(unproven);
    if (unproven.tests.empty()) {
      return;
    }
    console_.Say(fmt::format("{}: no mutant has yet made {} of {} fail: {}", unproven.gate, unproven.tests.size(),
                             Count(unproven.of, "test"), Some(unproven.tests, 3)));
  }

  const bool old_tests_;
  Console& console_;
  std::vector<std::size_t> widths_;
  Tally tally_;
  NameSet gates_;
  Strings again_;
  std::int64_t mutants_ = 0;
};

class MutateCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("mutants", "NAME", names_, "Mutants to try; all of them by default");
    options.Repeated("--gate", "GATE", gates_, "Only the mutants of a gate");
    options.Repeated("--lane", "LANE", lanes_, "Only the mutants of a lane's gates");
    options.Optional("--since", "REV", since_, "Only mutants of what has changed since the merge base with REV");
    shard_.Declare(options);
    options.Optional("--old-tests", "REV", old_tests_, "Also try each mutant against this commit's tests");
    options.Flag("--check", check_, "Build nothing: check that every patch applies and every gate has one");
    options.Flag("--fresh", campaign_.fresh, "Reuse no earlier result");
    options.Integer("-j,--jobs", "N", jobs_, 1, 64,
                    "Workers; one for each four processors by default, up to 4, and more on a shared card");
    hosts_.Declare(options);
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
    options.Optional("--new", "NAME", new_, "Write the working tree's edit as a patch for --gate");
    options.Optional("--defect", "TEXT", defect_, "With --new: the defect in words");
    options.Repeated("--kills", "TEST", kills_, "With --new: a test that must fail");
    options.Repeated("--path", "PATH", paths_, "With --new: take the edit from here only, new files too");
    generate_.Declare(options);
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    RefuseMixedFlags();
    if (new_) {
      return New(workspace, console);
    }
    CatchInterrupts();
    const Gates gates = workspace.config().Select(gates_, lanes_);
    KeepRecords(workspace, out_, console);
    campaign_.jobs = jobs_;
    if (generate_.given()) {
      return generate_.Run(workspace, {names_, gates, since_, shard_, campaign_, hosts_, lanes_}, console);
    }

    const HostedProject project(workspace, hosts_, lanes_, console);
    const bool only_by_name = !names_.empty() && gates_.empty() && lanes_.empty();
    std::vector<Patch> patches = SelectPatches(workspace.config(), ReadPatches(workspace, project.snapshot()), names_,
                                               only_by_name ? Gates() : gates);
    if (check_) {
      return Check(CheckPatches(workspace.root(), project.snapshot(), patches, names_.empty() ? gates : Gates()),
                   console);
    }
    return Try(workspace, project.context(), std::move(patches), console);
  }

 private:
  void RefuseMixedFlags() const {
    const bool runs_nothing = new_ || check_;
    if (generate_.given() && (runs_nothing || old_tests_)) {
      throw Refused("--new, --check and --old-tests are for curated mutants, not for --generate or --sensitivity");
    }
    if (shard_.given() && runs_nothing) {
      throw Refused("--shard divides a run; it does not go with --new or --check");
    }
    const bool describes_a_patch = defect_ || !kills_.empty() || !paths_.empty();
    if (describes_a_patch && !new_) {
      throw Refused("--defect, --kills and --path go with --new");
    }
  }

  int New(const Workspace& workspace, Console& console) const {
    if (gates_.size() != 1 || !names_.empty()) {
      throw Refused("--new takes one name and one --gate");
    }
    const auto [file, edited] = WriteNewPatch(
        workspace, {.name = *new_, .defect = defect_.value_or(""), .gate = gates_.front(), .kills = kills_}, paths_);
    console.Say(fmt::format("wrote {}, with every unstaged change to {}", Near(file), Some(edited, 20)));
    console.Say(fmt::format(
        "next: check that the patch holds only the defect, undo your edit (git apply -R {}), and run: assay mutate {}",
        ShellQuote(Near(file)), file.stem().string()));
    return records::kExitPass;
  }

  static int Check(const std::vector<records::MutantCheck>& checks, Console& console) {
    Tally tally;
    for (const records::MutantCheck& check : checks) {
      const char* word = check.verdict == Verdict::kPass ? "apply" : check.mutant.empty() ? "no_mutant" : "not_applied";
      console.Emit(check);
      tally.Add(word, check.verdict);
      if (check.verdict != Verdict::kPass) {
        console.Row({word, check.mutant.empty() ? check.gate : check.mutant, check.reason}, {12}, word, check.verdict);
      }
    }
    console.Say("patches: " + (checks.empty() ? "none, and no gate" : tally.Text()));
    if (tally.verdict() == Verdict::kFail) {
      console.Say("next: put the defect in, and write its patch with: assay mutate --new NAME --gate G");
    }
    return ExitCode(tally.verdict());
  }

  int Try(const Workspace& workspace, const Context& context, std::vector<Patch> patches, Console& console) const {
    if (patches.empty()) {
      throw NotMeasured(fmt::format("no mutant in {}/ is selected; `assay mutate --new NAME --gate G` writes one",
                                    context.config.mutants.dir));
    }
    if (since_) {
      KeepChangedPatches(workspace, context, *since_, patches);
    }
    shard_.Keep(Shard::Of::kMutants, patches, &Patch::name, workspace, context.snapshot, console);
    if (patches.empty()) {
      console.Remark(since_ ? "nothing to try: no selected mutant is affected since " + *since_
                            : "nothing to try: this shard is empty");
      return records::kExitPass;
    }
    std::optional<OldTests> old_tests;
    if (old_tests_) {
      old_tests = OldTestsOf(workspace, context.snapshot, *old_tests_);
    }
    MutantTable table(patches, old_tests.has_value(), console);
    Campaign campaign(context, campaign_, [&](const records::MutantResult& result) { table.Add(result); });
    RunCurated(campaign, ApplyPatches(workspace.root(), context.snapshot, patches), old_tests);
    return ExitCode(table.Finish(context.store, hosts_.Text()));
  }

  Strings names_, gates_, lanes_, kills_, paths_;
  std::optional<std::string> since_, old_tests_, out_, new_, defect_;
  std::optional<int> jobs_;
  HostFlags hosts_;
  bool check_ = false;
  Shard shard_;
  GenerateFlags generate_;
  CampaignOptions campaign_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeMutate() { return std::make_unique<MutateCommand>(); }

}  // namespace assay
