#include "tools/assay/mutation/generated/stage.h"

#include <algorithm>
#include <ranges>

#include "tools/assay/base/parallel.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/generated/c_sources.h"
#include "tools/assay/mutation/generated/instrument.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::Outcome;
using Sites = std::vector<const Site*>;
using Ground = SiteTester::Ground;

// Switches cost a kernel registers and may split a fused multiply-add. When that fails the baseline, the next is tried.
constexpr std::size_t kSitesInAKernel[] = {64, 8, 0};
// A further copy costs a whole build, which fewer mutants than this do not pay for.
constexpr std::size_t kFewestRebuildsForACopy = 4;

// A switch moves an optional constant, such as the value of a `const int`, to run time. Code that asks which it is
// would then take a branch that the real program never takes, and a mutant there could be killed.
bool AsksAboutConstants(const fs::path& root, const Snapshot& snapshot) {
  Regex question(R"(is_constant_evaluated|__builtin_constant_p|\bif\s*(?:!|not)?\s*consteval\b)");
  return std::ranges::any_of(snapshot.files, [&](const auto& file) {
    return IsCode(file.first) && file.second.stat.regular() && question.Search(ReadIfPresent(root / file.first));
  });
}

class Stage {
 public:
  Stage(Campaign& campaign, const Plan& plan, const Gates& gates, const GenerateOptions& options, const SiteDone& done)
      : campaign_(campaign), plan_(plan), gates_(gates), options_(options), done_(done) {}

  void Run(const Sites& sites) {
    OpenCopy();
    const bool rebuild_constexpr =
        std::ranges::any_of(sites, &Site::in_constexpr) && AsksAboutConstants(plan_.root, context_.snapshot);
    for (const Site* site : sites) {
      const bool can_switch =
          !options_.rebuild && site->form != Form::kRebuild && !(site->in_constexpr && rebuild_constexpr);
      (can_switch ? waiting_ : rebuilds_).push_back(site);
    }
    while (!waiting_.empty()) {
      SwitchBatch();
    }
    if (!rebuilds_.empty()) {
      RebuildEach();
    }
  }

 private:
  void OpenCopy() {
    const std::string name = copies_.empty() ? kGeneratedCopy : fmt::format("{}_{}", kGeneratedCopy, copies_.size());
    copies_.push_back(machine_.Open({.kind = SandboxOptions::Kind::kKeptCopy,
                                     .name = name,

                                     .keep_cards = true}));
  }

  bool IsInput(const Site& site, const Gate& gate) const {
    return Inputs(context_.config, gate).Has(*context_.snapshot.Holder(site.file));
  }

  const std::vector<BaselineCoverage>& FailingAnyway() const {
    static const std::vector<BaselineCoverage> kNone;
    return plain_ ? plain_->failing : kNone;
  }

  // What a gate that does not pass would have done is unknown.
  void Report(const Site& site, SiteTrial all) const {
    for (const BaselineCoverage& failing : FailingAnyway()) {
      if (all.trial.outcome == Outcome::kNotMeasured || !IsInput(site, *failing.gate)) {
        continue;
      }
      const std::string& name = failing.gate->name;
      all.Add(name, {.reason = fmt::format("{} does not pass without a mutant: {}; see {}", name, failing.problem,
                                           failing.log.string())});
    }
    done_(site, all);
  }

  RunResult Build(const Ground& ground) const {
    const RunResult build =
        ground.sandbox->Build(ground.build.Request(*gates_.front(), kAllOff, false, ground.sandbox->LogFolder()));
    if (build.stage == RunResult::Stage::kNotMeasured) {
      throw NotMeasured(build.judgement.reason);
    }
    return build;
  }

  void MeasureBaselines(Ground& ground) const {
    for (const Gate* gate : gates_) {
      if (std::ranges::count(FailingAnyway(), gate, &BaselineCoverage::gate) > 0) {
        continue;
      }
      BaselineCoverage coverage = MeasureCoverage(campaign_.tester(), *ground.sandbox, ground.build, *gate);
      (coverage.problem.empty() ? ground.passing : ground.failing).push_back(std::move(coverage));
    }
    std::ranges::stable_sort(ground.passing, {}, [](const BaselineCoverage& gate) { return gate.whole.seconds; });
  }

  Ground Prepare(Sandbox& sandbox, const SwitchedBuild& build) const {
    Ground ground{&sandbox, build};
    const RunResult built = Build(ground);
    if (built.stage == RunResult::Stage::kBuildFailed) {
      throw NotMeasured(fmt::format("without a mutant, {}; see {}", built.judgement.reason, built.log.string()));
    }
    MeasureBaselines(ground);
    return ground;
  }

  // The tree as it is, which is built only when the switched build raises a doubt, or there is none.
  const Ground& Plain() {
    if (!plain_) {
      plain_ = Prepare(*copies_.front(), {});
    }
    return *plain_;
  }

  Switches TakeBatch() {
    Switches batch;
    std::map<std::string, std::size_t> in_kernel;
    const std::size_t most = kSitesInAKernel[kernel_step_];
    for (const Site* site : std::exchange(waiting_, {})) {
      const bool has_room = !site->device || ++in_kernel[site->file + site->function] <= most;
      if (has_room) {
        batch.emplace(kFirstSlot + batch.size(), site);
      } else {
        (most == 0 ? rebuilds_ : waiting_).push_back(site);
      }
    }
    return batch;
  }

  void MoveToRebuilds(Switches& batch, const std::function<bool(Slot, const Site&)>& which, const std::string& why) {
    std::int64_t count = 0;
    for (const auto& [slot, site] : Switches(batch)) {
      if (!which(slot, *site)) {
        continue;
      }
      rebuilds_.push_back(site);
      batch.erase(slot);
      ++count;
    }
    if (count > 0) {
      context_.remark(fmt::format("{} will be rebuilt: {}", Count(count, "mutant"), why));
    }
  }

  // The switch file of processes that are not told of one: the build's own, and those that a test starts with a cleared
  // environment. It outlives the campaign, since an incremental build does not run its tools again.
  static std::string StrayName(const Switches& batch) {
    Hasher ids;
    for (const auto& item : batch) {
      ids.Add(item.second->mutant);
    }
    return "stray-" + ids.Hex().substr(0, 16);
  }

  // Drops switches until the compiler takes the rest.
  void BuildSwitched(Switches& batch, Ground& ground, const std::string& prologue) {
    while (!batch.empty()) {
      ground.build.overlay = std::make_shared<const Overlay>(Instrument(plan_, context_.snapshot, batch, prologue));
      const RunResult build = Build(ground);
      if (build.stage != RunResult::Stage::kBuildFailed) {
        return;
      }
      const std::vector<Slot> blamed = Blame(plan_, batch, ReadStart(build.log, 16 * kMiB));
      const fs::path log = ground.sandbox->LogFolder() / fmt::format("switched-{}.log", ++failed_builds_);
      fs::rename(build.log, log);
      MoveToRebuilds(
          batch, [&](Slot slot, const Site&) { return blamed.empty() || std::ranges::binary_search(blamed, slot); },
          "the compiler does not take their switches; see " + log.string());
    }
  }

  void SwitchBatch() {
    Switches batch = TakeBatch();
    const bool device = std::ranges::any_of(std::views::values(batch), &Site::device);
    Ground ground{copies_.front().get(), {.slots = static_cast<Slot>(kFirstSlot + batch.size()), .device = device}};
    const Slot slots = ground.build.slots;
    const std::string stray = StrayName(batch);
    const fs::path stray_file = machine_.Keep(stray, MutantSwitchFile::Blank(slots, kCountAll, false).Bytes());
    BuildSwitched(batch, ground, SwitchPrologue(slots, device, stray_file));
    if (batch.empty()) {
      return;
    }
    const MutantSwitchFile after_build = MutantSwitchFile::Parse(machine_.ReadKept(stray), slots);
    MeasureBaselines(ground);
    if (!ground.failing.empty()) {
      return Retreat(batch, ground.failing.front(), device);
    }

    const MutantSwitchFile strays = MutantSwitchFile::Parse(machine_.ReadKept(stray), slots);
    MoveToRebuilds(
        batch, [&](Slot slot, const Site&) { return strays.Hits(slot) > 0; },
        "they run during the build, or in a process with a cleared environment");
    const bool unarmed = std::ranges::any_of(ground.passing, [&](const BaselineCoverage& gate) {
      return gate.on_cards() && (!gate.whole.reached.read_back() || strays.unarmed() != after_build.unarmed());
    });
    MoveToRebuilds(
        batch, [&](Slot, const Site& site) { return site.device && unarmed; },
        "the choice of a mutant does not get to the card, or does not stay there until the program ends");
    SwitchEach(batch, ground);
    switched_ = std::move(ground);
  }

  // A gate has failed with every mutant off. Either it fails anyway, or the switches are to blame.
  void Retreat(Switches& batch, const BaselineCoverage& failing, bool device) {
    const std::string why =
        fmt::format("{} does not pass with the switches in: {}", failing.gate->name, failing.problem);
    const bool first_doubt = !plain_;
    if (Plain().passing.empty()) {
      for (const auto& item : batch) {
        Report(*item.second, {});
      }
      return;
    }
    const bool fails_anyway = first_doubt && !plain_->failing.empty();
    if (!fails_anyway && !device) {
      return MoveToRebuilds(batch, [](Slot, const Site&) { return true; }, why);
    }
    if (!fails_anyway) {
      context_.remark(why + "; trying fewer in each kernel");
      ++kernel_step_;
    }
    std::ranges::copy(std::views::values(batch), std::back_inserter(waiting_));
  }

  void SwitchEach(const Switches& batch, Ground& ground) {
    for (BaselineCoverage& gate : ground.passing) {
      if (!options_.rerun_whole) {
        MeasureGroups(campaign_.tester(), *ground.sandbox, ground.build, gate);
      }
    }
    const std::vector<std::pair<Slot, const Site*>> queue(batch.begin(), batch.end());
    SiteTester tester = NewSiteTester();
    std::vector<const Site*> doubted(queue.size());
    ParallelFor(queue.size(), campaign_.JobsFor(gates_), [&](std::size_t i, int worker) {
      const auto [slot, site] = queue[i];
      const fs::path logs = ground.sandbox->LogFolder() / std::to_string(worker);
      if (std::optional<SiteTrial> all = tester.Switched(ground, *site, slot, logs)) {
        all->RetryStrictly(campaign_.tester(), *ground.sandbox);
        Report(*site, *all);
      } else {
        doubted[i] = site;
      }
    });
    std::ranges::remove_copy(doubted, std::back_inserter(rebuilds_), nullptr);
  }

  // On top of the last switched build, so that only the mutant's own file is compiled. Each worker has its own copy.
  void RebuildEach() {
    const Ground& first = switched_ ? *switched_ : Plain();
    if (first.passing.empty()) {
      for (const Site* site : rebuilds_) {
        Report(*site, {});
      }
      return;
    }
    std::ranges::stable_sort(rebuilds_, {}, &Site::file);
    const int workers = std::clamp(static_cast<int>(rebuilds_.size() / kFewestRebuildsForACopy), 1, campaign_.jobs());
    while (std::ssize(copies_) < workers) {
      OpenCopy();
    }
    std::vector<Ground> grounds(workers);
    grounds.front() = first;
    SiteTester tester = NewSiteTester();
    ParallelFor(rebuilds_.size(), workers, [&](std::size_t i, int worker) {
      Ground& ground = grounds[worker];
      if (ground.sandbox == nullptr) {
        ground = Prepare(*copies_[worker], first.build);
        if (!ground.failing.empty()) {
          throw NotMeasured(ground.failing.front().gate->name + " passes in one copy and fails in another");
        }
      }
      context_.activity(fmt::format("rebuilding {} for a mutant", rebuilds_[i]->file));
      SiteTrial all = Rebuilt(tester, ground, *rebuilds_[i]);
      all.RetryStrictly(campaign_.tester(), *ground.sandbox);
      Report(*rebuilds_[i], all);
    });
  }

  // The bare edit comes first. Only if that does not compile are its warnings silenced, in the run without it too,
  // since a gate may read the source.
  SiteTrial Rebuilt(SiteTester& tester, const Ground& ground, const Site& site) const {
    std::vector<const BaselineCoverage*> gates;
    for (const BaselineCoverage& gate : ground.passing) {
      if (IsInput(site, *gate.gate)) {
        gates.push_back(&gate);
      }
    }
    const auto after = [&](const std::string& prologue) {
      const DiskFile& file = context_.snapshot.files.at(site.file);
      return tester.Rebuilt(ground, gates, {{site.file, After(prologue, plan_.Mutated(site), file)}},
                            {{site.file, After(prologue, plan_.FileOf(site).text, file)}},
                            ground.sandbox->LogFolder() / "rebuilt");
    };
    const SiteTrial bare = after("");
    if (bare.trial.outcome != Outcome::kNotBuilt) {
      return bare;
    }
    const RunResult control = Build(ground);  // A full disk fails a build too.
    if (control.stage == RunResult::Stage::kBuildFailed) {
      return {{.reason = "without a mutant, " + control.judgement.reason, .last = control}};
    }
    SiteTrial quiet = after(QuietPrologue());
    quiet.trial.build_seconds += bare.trial.build_seconds;
    if (quiet.trial.outcome == Outcome::kNotMeasured) {
      quiet.trial.reason.insert(0, "it compiles only with its warnings silenced, and then ");
    }
    return quiet;
  }

  SiteTester NewSiteTester() const { return {campaign_.tester(), context_.config.mutants, options_.rerun_whole}; }

  Campaign& campaign_;
  const Context& context_ = campaign_.context();
  const Plan& plan_;
  const Gates& gates_;
  Host& machine_ = *context_.host.MachinesFor(*gates_.front()).front();
  const GenerateOptions& options_;
  const SiteDone& done_;
  std::vector<std::unique_ptr<Sandbox>> copies_;
  Sites waiting_, rebuilds_;
  std::optional<Ground> plain_, switched_;
  std::size_t kernel_step_ = 0;
  int failed_builds_ = 0;
};

}  // namespace

void RunStage(Campaign& campaign, const Plan& plan, const Gates& gates, const Sites& sites,
              const GenerateOptions& options, const SiteDone& done) {
  Stage(campaign, plan, gates, options, done).Run(sites);
}

}  // namespace assay
