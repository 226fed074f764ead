// The user's own tree as a checkout, for gates that have nothing to build or that say `in_place`. Its files may be
// edited at any moment, so they are watched, and assay removes none of them.
#include <algorithm>
#include <atomic>

#include "tools/assay/sandbox/advice.h"
#include "tools/assay/sandbox/checkout.h"
#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/sandbox/slot.h"
#include "tools/assay/tree/disturbance.h"

namespace assay {
namespace {

class WorkTree : public Checkout {
 public:
  WorkTree(const Workspace& workspace, const Snapshot& snapshot, Progress waiting)
      : workspace_(workspace), snapshot_(snapshot), waiting_(std::move(waiting)) {
    workspace.NoteCreated(workspace.Redirections());
    UsePrivateCaches(place_);
    DropOldBytecode(place_);
    memory_.SetSources(sources_);
    // What a killed assay left in the caches is in no record.
    if (Stat(place_.Beside(".open")) || !memory_.is_known()) {
      fs::remove_all(CheckedCaches(place_));
      memory_.ForgetOurs();
    }
    Append(place_.Beside(".open"), "");
    memory_.DiscardStale();
  }

  ~WorkTree() override {
    try {
      memory_.Save();
      fs::remove(place_.Beside(".open"));
    } catch (const std::exception&) {  // The next run empties the caches.
    }
  }

  const Place& place() const override { return place_; }
  Locked Lock() override { return {std::unique_lock(mutex_), memory_, provided_}; }
  bool CanShare(const Gate& /*gate*/) override { return true; }

  // Builds in place take turns with their gates, since one that spoils another's products cannot be moved away.
  bool Holds(const RunRequest& request) override {
    return !must_discard_ && (request.gate->build.empty() || built_ == BuildIdentity(*request.gate));
  }
  void ForgetBuilds() override { built_.clear(); }

  records::Build Build(const RunRequest& request, const BuildStep& build) override {
    const Gate& gate = *request.gate;
    const std::scoped_lock lock(mutex_);
    must_discard_ = false;
    if (gate.build.empty()) {
      memory_.DiscardStale();
      return records::Build::kIncremental;
    }
    FileLock build_lock(workspace_.state() / "build.lock");
    build_lock.Lock("a build", gate.build_timeout_s, waiting_);
    Place locked = place_;
    locked.locks.push_back(build_lock.fd());
    built_.clear();
    memory_.Admit(gate);
    memory_.DiscardStale();
    const Finished finished = build(locked);
    built_ = BuildIdentity(gate);
    memory_.NoteBuilt(gate, *finished.observed, finished.ending.clean());
    RequireNoneEdited(InputsOutOfPlace(gate, *finished.observed));
    return records::Build::kIncremental;
  }

  bool Run(const RunRequest& request, RunResult& result, const RunStep& run) override {
    const Gate& gate = *request.gate;
    run(place_);
    const std::scoped_lock lock(mutex_);
    Remedy remedy = Remedy::kNone;
    if (result.finished) {
      RequireNothingToBuild(gate, *result.finished->observed);
      RequireUnedited(gate, result);
      RequireNoneEdited(InputsOutOfPlace(gate, *result.finished->observed));
      remedy = memory_.NoteRan(gate, *result.finished->observed, result.passed());
    } else {
      remedy = memory_.CheckUse(gate, PathsOf(result.key.reads));
    }
    if (remedy == Remedy::kNone || !retried_.insert(&gate).second) {
      return true;
    }
    must_discard_ = true;
    return false;
  }

  void RequireUnedited(const Gate& gate, RunResult& result) override {
    result.created = First(watch_.Created(), 1000);
    RequireNoneEdited(watch_.EditedInputs(gate));
  }

 private:
  // A folder that is renamed and put back leaves no trace in the times of its files. So these are the inputs whose
  // folder the run moved, and those in whose place it met another file, or none.
  Strings InputsOutOfPlace(const Gate& gate, const Observation& observation) const {
    NameSet paths;
    for (const SeenFile& file : observation.files) {
      const std::string path = sources_->Shorten(file.path);
      const auto input = snapshot_.files.find(path);
      const bool is_another = input != snapshot_.files.end() && file.before.inode != input->second.stat.inode;
      if (is_another && Lstat(file.path) == input->second.stat) {
        paths.insert(path);
      }
      if (file.before.folder() && (file.uses & Use::kOnlyMoved) != 0) {
        const auto end = snapshot_.files.lower_bound(path + static_cast<char>('/' + 1));
        std::transform(snapshot_.files.lower_bound(path + '/'), end, std::inserter(paths, paths.end()),
                       [](const auto& inside) { return inside.first; });
      }
    }
    if (paths.empty()) {
      return {};
    }
    const Inputs inputs(workspace_.config(), gate);
    std::erase_if(paths, [&](const std::string& path) { return !inputs.Has({.path = path}); });
    return {paths.begin(), paths.end()};
  }

  void RequireNothingToBuild(const Gate& gate, const Observation& observation) const {
    if (gate.in_place) {
      return;
    }
    const std::string product = ForeignProduct(workspace_, gate, *sources_, observation);
    if (BuildsInTree(observation) || (!product.empty() && Compiles(observation, *sources_))) {
      throw Misplaced(false);
    }
    if (!product.empty()) {
      throw NotMeasured(WhyNotVouchedFor(gate, product));
    }
  }

  // Whether a build tool has looked after files of the tree that are no sources.
  bool BuildsInTree(const Observation& observation) const {
    const auto is_target = [&](const auto& used) {
      const SeenFile& file = observation.files[used.first];
      const std::string path = sources_->Shorten(file.path);
      return (file.before.regular() || file.written()) && !IsOutside(path) && !sources_->Has(path) &&
             !IsInEnvironment(place_.root, path);
    };
    return std::ranges::any_of(observation.steps, [&](const Step& step) {
      return IsScheduler(step.role) && std::ranges::any_of(step.uses, is_target);
    });
  }

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const Progress waiting_;
  const Slot slot_{workspace_.state(), "tree", 0};
  Place place_{fs::canonical(workspace_.root()), slot_.path()};
  const std::shared_ptr<const Sources> sources_ = std::make_shared<const Sources>(place_.root, snapshot_);
  const Provided provided_{*sources_};
  TreeWatch watch_{workspace_, snapshot_};

  std::recursive_mutex mutex_;
  BuildMemory memory_{place_, workspace_.config(), workspace_.state(), ""};
  std::string built_;
  std::atomic<bool> must_discard_ = false;
  std::set<const Gate*> retried_;
};

}  // namespace

std::unique_ptr<Checkout> OpenWorkTree(const Workspace& workspace, const Snapshot& snapshot, const Progress& waiting) {
  return std::make_unique<WorkTree>(workspace, snapshot, waiting);
}

}  // namespace assay
