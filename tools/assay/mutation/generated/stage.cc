#include "tools/assay/mutation/generated/stage.h"

#include <algorithm>
#include <deque>

#include "tools/assay/base/parallel.h"
#include "tools/assay/mutation/generated/held_kills.h"
#include "tools/assay/mutation/generated/instrument.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::Outcome;
using Sites = std::vector<const Site*>;

// Switches cost a kernel registers and may split a fused multiply-add. When that fails the baseline, the next is tried.
constexpr std::size_t kSitesInAKernel[] = {64, 8, 0};

// A build that has passed its baselines.
struct Ground {
  Overlay overlay;
  Slot slots = kFirstSlot;
  std::vector<Survey> surveys;  // Of the gates that pass.
  std::vector<Survey> failed;
};

// How long a kill may wait for a control, so that controls take a twentieth of a campaign at most.
double Patience(const Ground& ground, double build_seconds) {
  double seconds = build_seconds;
  for (const Survey& survey : ground.surveys) {
    seconds += survey.whole.seconds;
  }
  return std::max(10.0, 20 * seconds);
}

class Stage {
 public:
  Stage(Lab& lab, const Plan& plan, const std::vector<const Gate*>& gates, const GenerateOptions& options,
        const std::function<void(const Site&, const Discovery&)>& found)
      : lab_(lab), plan_(plan), gates_(gates), options_(options), found_(found) {}

  void Run(const Sites& sites) {
    for (const Site* site : sites) {
      (options_.rebuild || site->form == Form::kRebuild ? rebuilds_ : waiting_).push_back(site);
    }
    while (!waiting_.empty()) {
      SwitchBatch();
    }
    if (!rebuilds_.empty()) {
      Rebuild();
    }
  }

 private:
  bool IsInput(const Site& site, const Gate& gate) const {
    return Inputs(lab_.workspace.config(), gate).Has(*lab_.snapshot.Holder(site.file));
  }

  // What a gate that does not pass would have done is unknown.
  void Report(const Site& site, Discovery finding) const {
    for (const Survey& survey : plain_ ? plain_->failed : std::vector<Survey>()) {
      const Outcome outcome = finding.trial.outcome;
      if ((outcome != Outcome::kSurvived && outcome != Outcome::kNotReached) || !IsInput(site, *survey.gate)) {
        continue;
      }
      finding.gate = survey.gate->name;
      finding.trial = {.reason = fmt::format("{} does not pass without a mutant: {}; see {}", finding.gate,
                                             survey.problem, survey.log.string())};
    }
    found_(site, finding);
  }

  void SurveyAll(Rig& rig, Ground& ground, bool device) {
    for (const Gate* gate : gates_) {
      if (plain_ && std::ranges::count(plain_->failed, gate, &Survey::gate) > 0) {
        continue;
      }
      Survey survey =
          SurveyGate(lab_, rig, *gate, {ground.slots, device, rig.shared ? options_.jobs : 1, !options_.confirm});
      (survey.problem.empty() ? ground.surveys : ground.failed).push_back(std::move(survey));
    }
    std::ranges::stable_sort(ground.surveys, {}, [](const Survey& survey) { return survey.whole.seconds; });
  }

  Ground Prepare(Rig& rig, Ground ground) {
    const Trial build = rig.Build(ground.overlay, *gates_.front());
    if (build.outcome == Outcome::kNotBuilt) {
      throw NotMeasured(fmt::format("without a mutant, {}; see {}", build.reason, build.log.string()));
    }
    SurveyAll(rig, ground, false);
    return ground;
  }

  // The tree as it is, which is built only when the switched build raises a doubt, or there is none.
  const Ground& Plain() {
    if (!plain_) {
      plain_ = Prepare(rig_, {});
    }
    return *plain_;
  }

  Switches TakeBatch() {
    Switches batch;
    std::map<std::string, std::size_t> in_kernel;
    const std::size_t most = kSitesInAKernel[kernel_step_];
    std::erase_if(waiting_, [&](const Site* site) {
      if (site->device && most == 0) {
        return rebuilds_.push_back(site), true;
      }
      if (site->device && ++in_kernel[site->file + site->function] > most) {
        return false;
      }
      return batch.emplace(kFirstSlot + batch.size(), site).second;
    });
    return batch;
  }

  void Demote(Switches& batch, const std::function<bool(Slot, const Site&)>& which, const std::string& why) {
    const std::size_t count = std::erase_if(batch, [&](const auto& item) {
      return which(item.first, *item.second) && (rebuilds_.push_back(item.second), true);
    });
    if (count > 0) {
      lab_.waiting(fmt::format("{} will be rebuilt: {}", Count(std::int64_t(count), "mutant"), why));
    }
  }

  // The board of processes that are not told of one: the build's own, and those that a test starts with a cleared
  // environment. It outlives the campaign, since an incremental build does not run its tools again.
  fs::path StrayBoard(const Switches& batch, Slot slots) const {
    Hasher ids;
    for (const auto& item : batch) {
      ids.Add(item.second->mutant);
    }
    const fs::path file = rig_.Beside(".stray") / ids.Hex().substr(0, 16);
    if (!Stat(file)) {
      Board::Blank(slots, kCountAll, false).Write(file);
    }
    return file;
  }

  void BuildSwitched(Switches& batch, Ground& ground, const std::string& prologue) {
    while (!batch.empty()) {
      lab_.working("building with " + Count(std::ssize(batch), "mutant"));
      ground.overlay = Instrument(plan_, lab_.snapshot, batch, prologue);
      const Trial build = rig_.Build(ground.overlay, *gates_.front());
      if (build.outcome != Outcome::kNotBuilt) {
        return;
      }
      const std::vector<Slot> blamed = Blame(plan_, batch, ReadStart(build.log, 16 * kMiB));
      const fs::path log = rig_.Beside(".logs") / fmt::format("switched-{}.log", ++failed_builds_);
      fs::rename(build.log, log);
      Demote(
          batch, [&](Slot slot, const Site&) { return blamed.empty() || std::ranges::binary_search(blamed, slot); },
          "the compiler does not take their switches; see " + log.string());
    }
  }

  void SwitchBatch() {
    Switches batch = TakeBatch();
    if (batch.empty()) {
      return;
    }
    const bool device = std::ranges::any_of(batch, [](const auto& item) { return item.second->device; });
    Ground ground{.slots = static_cast<Slot>(kFirstSlot + batch.size())};
    const fs::path stray = StrayBoard(batch, ground.slots);
    BuildSwitched(batch, ground, SwitchPrologue(ground.slots, device, stray));
    if (batch.empty()) {
      return;
    }

    const Board after_build = Board::Read(stray, ground.slots);
    rig_.shared = options_.jobs > 1;
    SurveyAll(rig_, ground, device);
    if (!ground.failed.empty()) {
      return Retreat(batch, ground.failed.front(), device);
    }

    const Board strays = Board::Read(stray, ground.slots);
    Demote(
        batch, [&](Slot slot, const Site&) { return strays.Hits(slot) > 0; },
        "they run during the build, or in a process with a cleared environment");
    const bool unarmed = std::ranges::any_of(ground.surveys, [&](const Survey& survey) {
      return survey.on_cards() && (!survey.whole.board.read_back() || strays.unarmed() != after_build.unarmed());
    });
    Demote(
        batch, [&](Slot, const Site& site) { return site.device && unarmed; },
        "the choice of a mutant does not get to the card, or does not stay there until the program ends");
    Hunt(batch, ground);
    switched_ = std::move(ground);
  }

  // A gate has failed with every mutant off. Either it fails anyway, or the switches are to blame.
  void Retreat(Switches& batch, const Survey& failed, bool device) {
    const bool first_doubt = !plain_;
    const std::string why = fmt::format("{} does not pass with the switches in: {}", failed.gate->name, failed.problem);
    if (Plain().surveys.empty()) {
      for (const auto& item : batch) {
        Report(*item.second, {{.outcome = Outcome::kNotReached}});
      }
    } else if (const bool anyway = first_doubt && !plain_->failed.empty(); anyway || device) {
      if (!anyway) {
        lab_.waiting(why + "; trying fewer in each kernel");
      }
      if (!anyway) {
        ++kernel_step_;
      }
      for (const auto& item : batch) {
        waiting_.push_back(item.second);
      }
    } else {
      Demote(batch, [](Slot, const Site&) { return true; }, why);
    }
  }

  void Hunt(const Switches& batch, const Ground& ground) {
    const std::vector<std::pair<Slot, const Site*>> queue(batch.begin(), batch.end());
    Hunter hunter(lab_.workspace.config().mutants, options_);
    std::vector<char> doubted(queue.size());
    const auto control = [&](int worker) {
      return [&, worker](const std::string& gate) { return hunter.Control(rig_, ground.surveys, gate, worker); };
    };
    ParallelFor(queue.size(), options_.jobs, [&](std::size_t i, int worker) {
      const Site& site = *queue[i].second;
      lab_.working(fmt::format("mutant {} of {}", i + 1, queue.size()));
      held_.Take(site, [&] {
        const std::optional<Discovery> finding = hunter.Switched(rig_, ground.surveys, site, queue[i].first, worker);
        doubted[i] = finding ? 0 : 1;
        return finding;
      });
      held_.Settle(Patience(ground, 0), control(worker));
    });
    held_.Settle(0, control(0));
    for (std::size_t i = 0; i < queue.size(); ++i) {
      if (doubted[i] != 0) {
        rebuilds_.push_back(queue[i].second);
      }
    }
  }

  // On top of the last switched build, with all of its mutants off, so that only the mutant's own file is compiled.
  // Each further worker has a copy of its own.
  void Rebuild() {
    rig_.shared = false;
    const Ground& first = switched_ ? *switched_ : Plain();
    std::ranges::stable_sort(rebuilds_, {}, &Site::file);
    const int workers = std::clamp(static_cast<int>(rebuilds_.size() / 4), 1, options_.jobs);
    std::deque<std::optional<Rig>> rigs(workers);
    std::vector<Ground> grounds(workers, first);
    std::vector<double> slowest_builds(workers);
    const Hunter hunter(lab_.workspace.config().mutants, options_);
    ParallelFor(rebuilds_.size(), workers, [&](std::size_t i, int worker) {
      const Site& site = *rebuilds_[i];
      if (first.surveys.empty()) {
        return Report(site, {{.outcome = Outcome::kNotReached}});
      }
      Ground& ground = grounds[worker];
      if (worker > 0 && !rigs[worker]) {
        ground = Prepare(rigs[worker].emplace(lab_, cards_), {first.overlay, first.slots});
        if (!ground.failed.empty()) {
          throw NotMeasured(ground.failed.front().gate->name + " passes in one copy and fails in another");
        }
      }
      Rig& rig = worker == 0 ? rig_ : *rigs[worker];
      lab_.working(fmt::format("rebuilding mutant {} of {}", i + 1, rebuilds_.size()));
      held_.Take(site, [&] {
        const Discovery finding = Rebuilt(rig, ground, hunter, site);
        slowest_builds[worker] = std::max(slowest_builds[worker], finding.trial.build_seconds);
        return finding;
      });
      held_.Settle(Patience(ground, slowest_builds[worker]), RebuiltControl(rig, ground, hunter));
    });
    held_.Settle(0, RebuiltControl(rig_, first, hunter));
  }

  HeldKills::Control RebuiltControl(Rig& rig, const Ground& ground, const Hunter& hunter) const {
    return [&](const std::string& gate) {
      const Trial build = rig.Build(ground.overlay, *gates_.front());
      return build.outcome == Outcome::kNotBuilt ? build : hunter.Control(rig, ground.surveys, gate, 0);
    };
  }

  // The bare edit comes first. Only if that does not compile are its warnings silenced, and since a gate may read the
  // source, a kill then counts only if the silencing alone kills nothing.
  Discovery Rebuilt(Rig& rig, const Ground& ground, const Hunter& hunter, const Site& site) const {
    std::vector<const Survey*> surveys;
    for (const Survey& survey : ground.surveys) {
      if (IsInput(site, *survey.gate)) {
        surveys.push_back(&survey);
      }
    }
    double build_seconds = 0;
    const auto with = [&](const std::string& prologue, const std::string& text, int logs) {
      Overlay overlay = {{site.file, After(prologue, text, lab_.snapshot.files.at(site.file))}};
      overlay.insert(ground.overlay.begin(), ground.overlay.end());
      const Trial build = rig.Build(overlay, *gates_.front());
      build_seconds += build.build_seconds;
      return build.outcome == Outcome::kNotBuilt ? Discovery{build} : hunter.Built(rig, surveys, logs);
    };
    Discovery finding = with("", plan_.Mutated(site), 0);
    if (finding.trial.outcome == Outcome::kNotBuilt) {
      finding = with(QuietPrologue(), plan_.Mutated(site), 0);
      if (finding.trial.outcome == Outcome::kKilled &&
          with(QuietPrologue(), plan_.FileOf(site).text, 1).trial.outcome != Outcome::kSurvived) {
        finding.trial = {.reason = "it compiles only with its warnings silenced, and that alone fails " + finding.gate};
      }
    }
    finding.trial.build_seconds = build_seconds;
    return finding;
  }

  Lab& lab_;
  const Plan& plan_;
  const std::vector<const Gate*>& gates_;
  const GenerateOptions& options_;
  const std::function<void(const Site&, const Discovery&)>& found_;
  KeptCards cards_;
  Rig rig_{lab_, cards_};
  HeldKills held_{rig_.Beside(".logs") / "held",
                  [this](const Site& site, const Discovery& finding) { Report(site, finding); }};
  Sites waiting_, rebuilds_;
  std::optional<Ground> plain_, switched_;
  std::size_t kernel_step_ = 0;
  int failed_builds_ = 0;
};

}  // namespace

void RunStage(Lab& lab, const Plan& plan, const std::vector<const Gate*>& gates, const std::vector<const Site*>& sites,
              const GenerateOptions& options, const std::function<void(const Site&, const Discovery&)>& found) {
  Stage(lab, plan, gates, options, found).Run(sites);
}

}  // namespace assay
