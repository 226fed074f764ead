#include <algorithm>

#include "tools/assay/base/parallel.h"
#include "tools/assay/cli/generate.h"
#include "tools/assay/mutation/campaign.h"
#include "tools/assay/mutation/curated/new_patch.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

class MutateCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("mutants", "NAME", names_, "Mutants to try; all of them by default");
    options.Repeated("--gate", "G", gates_, "Only the mutants of a gate");
    options.Repeated("--lane", "L", lanes_, "Only the mutants of a lane's gates");
    options.Optional("--since", "REV", since_, "Only mutants whose patch or gate's inputs differ from this commit's");
    shard_.Declare(options);
    options.Optional("--old-tests", "REV", campaign_.old_tests, "Also try each mutant against this commit's tests");
    options.Flag("--check", check_, "Build nothing: check that every patch applies and every gate has one");
    options.Flag("--fresh", campaign_.fresh, "Reuse no earlier result");
    options.Integer("-j,--jobs", "N", jobs_, 1, 64, "Workers; one for each four processors by default, up to 4");
    options.Number("--wait", "SECONDS", wait_, 0, 1e7, "How long to wait for a card");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
    options.Optional("--new", "NAME", new_, "Write the working tree's edit as a patch for --gate");
    options.Optional("--defect", "TEXT", defect_, "With --new: the defect in words");
    options.Repeated("--kills", "TEST", kills_, "With --new: a test that must fail");
    options.Repeated("--path", "PATH", paths_, "With --new: take the edit from here only, new files too");
    generate_.Declare(options);
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    if (generate_.given() && (new_ || check_ || campaign_.old_tests)) {
      throw Refused("--new, --check and --old-tests are for curated mutants, not for --generate");
    }
    if (shard_.given() && (new_ || check_)) {
      throw Refused("--shard divides a run; it does not go with --new or --check");
    }
    if (new_) {
      return New(workspace, console);
    }
    if (defect_ || !kills_.empty() || !paths_.empty()) {
      throw Refused("--defect, --kills and --path go with --new");
    }
    CatchInterrupts();
    const std::vector<const Gate*> gates = workspace.config().Select(gates_, lanes_);
    KeepRecords(workspace, out_, console);
    campaign_.jobs = jobs_.value_or(std::clamp(Processors() / 4, 1, 4));
    if (generate_.given()) {
      return generate_.Run(workspace, {names_, gates, since_, shard_, {campaign_.jobs, campaign_.fresh}, wait_},
                           console);
    }
    const Snapshot snapshot = workspace.Snap();
    std::vector<Patch> patches = Named(workspace.config(), ReadPatches(workspace, snapshot), gates);
    if (check_) {
      return Check(CheckPatches(workspace, snapshot, patches, names_.empty() ? gates : std::vector<const Gate*>()),
                   console);
    }
    if (patches.empty()) {
      throw NotMeasured(fmt::format("no mutant in {}/ is selected; `assay mutate --new NAME --gate G` writes one",
                                    workspace.config().mutants.dir));
    }
    if (since_) {
      const auto changed = ChangedSince(workspace.git(), *since_, workspace.config(), snapshot, gates);
      const Tree old = workspace.git().TreeOf(workspace.git().Commit(*since_));
      std::erase_if(patches, [&](const Patch& patch) {
        const Entry* was = FindEntry(old, patch.path);
        return was != nullptr && was->id == patch.id && std::ranges::count(changed, patch.gate, &Gate::name) == 0;
      });
    }
    shard_.Keep(Shard::Of::kMutants, patches, &Patch::name, workspace, snapshot, console);
    if (!patches.empty()) {
      return Campaign(workspace, snapshot, patches, console);
    }
    console.Remark(since_ ? "nothing to try: no selected mutant is affected since " + *since_
                          : "nothing to try: this shard is empty");
    return records::kExitPass;
  }

 private:
  int New(const Workspace& workspace, Console& console) const {
    if (gates_.size() != 1 || !names_.empty()) {
      throw Refused("--new takes one name and one --gate");
    }
    const auto [file, edited] = WriteNewPatch(
        workspace, {.name = *new_, .defect = defect_.value_or(""), .gate = gates_.front(), .kills = kills_}, paths_);
    console.Say(fmt::format("wrote {}, with every unstaged change to {}", Near(file), Some(edited, 20)));
    console.Say(fmt::format("next: if it holds the defect alone, undo that (git apply -R {}), then: assay mutate {}",
                            ShellQuote(Near(file)), file.stem().string()));
    return records::kExitPass;
  }

  std::vector<Patch> Named(const Config& config, std::vector<Patch> patches,
                           const std::vector<const Gate*>& gates) const {
    Strings known, wanted;
    for (const Patch& patch : patches) {
      known.push_back(patch.name);
      if (config.Find(patch.gate) != nullptr) {
        continue;
      }
      throw Refused(Printable(
          fmt::format("{}:{}: {}", patch.path, patch.gate_line, Unknown("gate", patch.gate, config.GateNames()))));
    }
    for (const std::string& name : names_) {
      wanted.push_back(name.ends_with(".patch") ? fs::path(name).stem().string() : name);
      if (!Has(known, wanted.back())) {
        throw Refused(Unknown("mutant", name, known));
      }
    }
    std::erase_if(patches, [&](const Patch& patch) {
      const bool of_gates = std::ranges::count(gates, patch.gate, &Gate::name) > 0;
      return wanted.empty() ? !of_gates
                            : !Has(wanted, patch.name) && !(of_gates && (!gates_.empty() || !lanes_.empty()));
    });
    return patches;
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

  int Campaign(const Workspace& workspace, const Snapshot& snapshot, const std::vector<Patch>& patches,
               Console& console) {
    std::vector<Strings> rows = {{"DEFECT", "GATE", "HEAD        ", "MUTANT      "}};
    if (campaign_.old_tests) {
      rows.front().emplace_back("OLD TEST + MUTANT");
    }
    for (const Patch& patch : patches) {
      rows.push_back({patch.name, patch.gate});
    }
    const std::vector<std::size_t> widths = Widths(rows);
    console.Row(rows.front(), widths);

    Tally tally;
    Strings again;
    NameSet gates;
    Lab lab{workspace, snapshot, wait_, console.Remarks(), console.Activity()};
    RunCampaign(lab, patches, campaign_, [&](const MutantResult& result) {
      const Verdict verdict = VerdictOf(result.outcome);
      Strings row = {result.mutant, result.gate, result.baseline, std::string(Name(result.outcome))};
      if (campaign_.old_tests) {
        row.push_back(result.old_tests_outcome);
      }
      row.push_back((result.reused ? "(reused) " : "") +
                    Cut(result.outcome == Outcome::kKilled && !result.killed_by.empty() ? Some(result.killed_by, 2)
                                                                                        : result.reason,
                        600));
      console.Emit(result);
      console.Row(row, widths, Name(result.outcome), verdict);
      tally.Add(Name(result.outcome), verdict);
      gates.insert(result.gate);
      if (verdict == Verdict::kPass) {
        return;
      }
      again.push_back(ShellQuote(result.mutant));
      if (!result.log.empty()) {
        console.Say("    log: " + Near(result.log));
      }
    });
    for (const std::string& gate : gates) {
      const std::optional<records::UnprovenTests> unproven = Unproven(workspace, gate);
      if (unproven) {
        console.Emit(*unproven);
      }
      if (!unproven || unproven->tests.empty()) {
        continue;
      }
      console.Say(fmt::format("{}: no mutant has turned {} of {} red: {}", gate, unproven->tests.size(),
                              Count(unproven->of, "test"), Some(unproven->tests, 10)));
    }
    console.Say(fmt::format("{}: {}", Count(std::ssize(patches), "mutant"), tally.Text()));
    if (!again.empty()) {
      console.Say("next: assay mutate " + Join(again, " "));
    }
    return ExitCode(tally.verdict());
  }

  Strings names_, gates_, lanes_, kills_, paths_;
  std::optional<std::string> since_, out_, new_, defect_;
  std::optional<int> jobs_;
  std::optional<double> wait_;
  bool check_ = false;
  Shard shard_;
  GenerateFlags generate_;
  CampaignOptions campaign_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeMutate() { return std::make_unique<MutateCommand>(); }

}  // namespace assay
