// A copy of the tree in which only assay builds, and which is kept so that its builds are incremental.
//
// It keeps three promises. Each build ends as one from nothing would (build_memory.h). No run sees what an earlier one
// left (leftovers.h). And the gate has used this copy, and not the original above it (original_tree.h).
#include <algorithm>

#include "tools/assay/sandbox/advice.h"
#include "tools/assay/sandbox/checkout.h"
#include "tools/assay/sandbox/command_words.h"
#include "tools/assay/sandbox/leftovers.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/sandbox/outputs.h"
#include "tools/assay/sandbox/run_folders.h"
#include "tools/assay/sandbox/scratch.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using Kind = SandboxOptions::Kind;

class KeptCopy : public Checkout {
 public:
  KeptCopy(const Workspace& workspace, const Snapshot& snapshot, const SandboxOptions& options)
      : workspace_(workspace), snapshot_(snapshot), kind_(options.kind), scratch_(workspace, snapshot, options.name) {
    must_empty_ = Stat(place_.Beside(".open")).has_value();  // Its last user was killed, and may have left anything.
    Append(place_.Beside(".open"), "");
  }

  ~KeptCopy() override {
    try {
      UndoRuns();
      scratch_.Save();
      memory_.Save();
      if (!must_empty_) {
        fs::remove(place_.Beside(".open"));
      }
    } catch (const std::exception&) {  // The next build is from nothing.
    }
  }

  const Place& place() const override { return place_; }

  Locked Lock() override {
    std::unique_lock lock(mutex_);
    if (!provided_) {
      provided_.emplace(memory_.versions().sources());
    }
    return {std::move(lock), memory_, *provided_};
  }

  bool Holds(const RunRequest& request) override {
    const std::scoped_lock lock(mutex_);
    if (running_ == 0) {
      UndoRuns();
    }
    const bool must_undo_first = disturbed_ && kind_ == Kind::kKeptCopy;
    return !must_undo_first && !must_empty_ && built_.contains(BuildIdOf(*request.gate)) && HasOverlay(request) &&
           !NeedsCleanStart(*request.gate);
  }

  void ForgetBuilds() override {
    const std::scoped_lock lock(mutex_);
    built_.clear();
  }

  records::Build Build(const RunRequest& request, const BuildStep& build) override {
    const Gate& gate = *request.gate;
    const std::scoped_lock lock(mutex_);
    UndoRuns();
    Sync(request);
    const Remedy needed = memory_.Admit(gate);
    MoveIfApart(needed);
    const bool is_asked_for = request.clean_build || kind_ == Kind::kClean || NeedsCleanStart(gate);
    must_empty_ = must_empty_ || is_asked_for || needed != Remedy::kNone;
    for (int tries = 1; !BuildOnce(gate, build); ++tries) {
      must_empty_ = must_empty_ || tries > 1;
    }
    must_note_ = true;
    built_.insert(BuildIdOf(gate));
    return clean_ ? records::Build::kClean : records::Build::kIncremental;
  }

  // Gates that write share a copy as they would the user's tree. Runs of mutants must not see each other's writing.
  bool CanShare(const Gate& gate) override {
    const std::scoped_lock lock(mutex_);
    if (kind_ == Kind::kKeptCopy) {
      return shareable_.contains(&gate);
    }
    return !CommandBuildsUnaided(gate) && (!gate.build.empty() || kind_ == Kind::kClean);
  }

  bool Run(const RunRequest& request, RunResult& result, const RunStep& run) override {
    const Gate& gate = *request.gate;
    std::unique_lock lock(mutex_);
    if (!Holds(request)) {  // Since the caller asked, another run has ended.
      return false;
    }
    const bool is_beside_mutants = kind_ == Kind::kKeptCopy && CanShare(gate);
    if (std::exchange(must_note_, false)) {
      leftovers_.Note();
    }
    RunUnlocked(run, lock);
    if (!result.finished) {
      return ConcludeReuse(gate, result.key.reads);
    }
    // Nothing is undone while runs share the copy, so every run that another's writing could have disturbed sees it.
    const bool may_be_disturbed = is_beside_mutants && running_ > 0;
    const bool wrote = HasWritten(*result.finished->observed) || (may_be_disturbed && !leftovers_.None());
    disturbed_ = disturbed_ || wrote;
    if (is_beside_mutants && disturbed_) {
      shareable_.clear();
      return false;
    }
    if (result.passed() && !wrote) {
      shareable_.insert(&gate);
    }
    return Conclude(gate, result);
  }

  void RequireUnedited(const Gate& gate, RunResult& result) override {
    const std::scoped_lock lock(mutex_);
    if (kind_ == Kind::kKeptCopy) {
      return;
    }
    NameSet suspects = rewritten_by_builds_;
    if (result.finished && result.finished->observed) {
      suspects.merge(scratch_.Rewritten(*result.finished->observed));
    }
    const Inputs inputs(workspace_.config(), gate);
    std::erase_if(suspects, [&](const std::string& path) { return !inputs.Has(*snapshot_.Holder(path)); });
    RequireNoneEdited({suspects.begin(), suspects.end()});
  }

 private:
  bool HasOverlay(const RunRequest& request) const {
    return overlay_ != nullptr && (overlay_ == request.overlay || *overlay_ == *request.overlay);
  }

  void Sync(const RunRequest& request) {
    if (HasOverlay(request)) {
      return;
    }
    overlay_ = nullptr;
    built_.clear();
    shareable_.clear();
    rewritten_by_builds_.clear();

    scratch_.Sync(*request.overlay);
    DropOldBytecode(place_);
    provided_.reset();
    memory_.SetSources(std::make_shared<const Sources>(place_.root, snapshot_, request.overlay));
    overlay_ = request.overlay;
  }

  // A command that compiles must do so in its baseline, or the limits that come from that would leave no time for it.
  bool NeedsCleanStart(const Gate& gate) const {
    return kind_ == Kind::kKeptCopy && !clean_ && !has_run_.contains(&gate) && CommandBuildsUnaided(gate);
  }

  void MoveIfApart(Remedy remedy) {
    if (remedy == Remedy::kBuildApart && kind_ == Kind::kRun) {
      built_.clear();
      throw Misplaced(true);
    }
  }

  // Returns whether its result stands.
  bool BuildOnce(const Gate& gate, const BuildStep& build) {
    clean_ = must_empty_;
    if (clean_) {
      built_.clear();
      scratch_.RemoveBuilt();
      EmptyCaches(place_);
      memory_.ForgetOurs();
      must_empty_ = false;
      memory_.Admit(gate);
    }
    const BuildMemory::Discarded discarded = memory_.DiscardStale();
    scratch_.Touch(discarded.to_touch);
    if (discarded.any) {
      built_.clear();
    }
    if (gate.build.empty()) {
      return true;
    }
    memory_.NoteBuildStarted(gate);
    const Finished finished = build(place_);
    const Observation& observation = *finished.observed;
    const Remedy remedy =
        OrForBorrowing(memory_.NoteBuilt(gate, observation, finished.ending.clean()), gate, observation);
    MoveIfApart(remedy);
    if (kind_ != Kind::kKeptCopy) {
      rewritten_by_builds_.merge(scratch_.Rewritten(observation));
    }
    RequireOwnFiles(gate, observation);
    if (remedy == Remedy::kNone || clean_ || finished.ending.kind == Ending::Kind::kInterrupted) {
      return true;
    }
    must_empty_ = remedy == Remedy::kBuildFromNothing;
    return false;
  }

  // Only a build that is alone shows what the gate does without the other's product.
  template <class Uses>
  Remedy OrForBorrowing(Remedy remedy, const Gate& gate, const Uses& uses) const {
    if (remedy != Remedy::kNone || !memory_.UsesAnothersProduct(gate, uses)) {
      return remedy;
    }
    return kind_ == Kind::kRun ? Remedy::kBuildApart : Remedy::kBuildFromNothing;
  }

  // A command that compiles looks after its own targets, which cannot be seen unless it runs.
  bool ConcludeReuse(const Gate& gate, const std::vector<Dependency>& reads) {
    const Remedy remedy = memory_.CheckUse(gate, PathsOf(reads));
    return Accept(gate, gate.build.empty() || CommandBuilds(gate) ? remedy : OrForBorrowing(remedy, gate, reads));
  }

  bool Conclude(const Gate& gate, RunResult& result) {
    const Observation& observation = *result.finished.value().observed;
    has_run_.insert(&gate);
    if (!Accept(gate, OrForBorrowing(memory_.NoteRan(gate, observation, result.passed()), gate, observation))) {
      return false;
    }
    RequireOwnFiles(gate, observation);
    if (kind_ != Kind::kKeptCopy) {
      RequireUnedited(gate, result);
      HandOverOutputs(gate, observation, memory_, leftovers_, workspace_.root());
    }
    return true;
  }

  // Returns whether the run stands. One that follows a build from nothing always does.
  bool Accept(const Gate& gate, Remedy remedy) {
    MoveIfApart(remedy);
    if (remedy == Remedy::kNone || (clean_ && retries_[&gate] > 0) || retries_[&gate] >= 2) {
      retries_.erase(&gate);
      return true;
    }
    must_empty_ = ++retries_[&gate] > 1 || remedy == Remedy::kBuildFromNothing;
    built_.clear();
    return false;
  }

  void RequireOwnFiles(const Gate& gate, const Observation& observation) const {
    const Sources& sources = memory_.versions().sources();
    if (const std::string product = ForeignProduct(workspace_, gate, sources, observation); !product.empty()) {
      throw NotMeasured(WhyNotVouchedFor(gate, product));
    }
    SourcesReadInOriginal(workspace_, sources, observation);
  }

  // Runs of mutants get a temporary folder of their own.
  void RunUnlocked(const RunStep& run, std::unique_lock<std::recursive_mutex>& lock) {
    std::optional<TempFolders::Lent> temporary;
    Place place = place_;
    if (kind_ == Kind::kKeptCopy) {
      temporary = temp_folders_.Take();
      place.env["TMPDIR"] = temporary->folder->path();
    }
    ++running_;
    lock.unlock();
    try {
      run(place);
    } catch (...) {
      lock.lock();
      --running_;
      disturbed_ = true;
      throw;
    }
    lock.lock();
    --running_;
    if (temporary) {
      temp_folders_.GiveBack(std::move(*temporary));
    }
  }

  bool HasWritten(const Observation& observation) const {
    if (!observation.complete()) {
      return !leftovers_.None();
    }
    return std::ranges::any_of(observation.files, [&](const SeenFile& file) {
      return file.written() && Within(place_.root, file.path).has_value();
    });
  }

  void UndoRuns() {
    if (!std::exchange(disturbed_, false)) {
      return;
    }
    const bool had_to_empty = std::exchange(must_empty_, true);  // In case undoing throws.
    const Leftovers::Left left = leftovers_.Undo();
    must_empty_ = had_to_empty || left == Leftovers::Left::kSpoiled;
    if (left >= Leftovers::Left::kEdited) {
      overlay_ = nullptr;
    }
  }

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const Kind kind_;
  Scratch scratch_;
  const Place place_ = scratch_.place();

  std::recursive_mutex mutex_;
  BuildMemory memory_{place_, workspace_.config(), workspace_.state(), Join(scratch_.shared())};
  Leftovers leftovers_{place_.root, memory_};
  TempFolders temp_folders_;
  bool must_empty_ = false;
  bool must_note_ = false;  // A build has run since the copy was last listed.
  bool clean_ = false;      // The latest build was from nothing.
  int running_ = 0;         // Leftovers are undone only while there is no run.
  bool disturbed_ = false;  // A run may have written something that has not been undone.
  std::set<const Gate*> has_run_;
  std::map<const Gate*, int> retries_;

  // Of the files that are in place.
  std::shared_ptr<const Overlay> overlay_;  // Null when they need a sync.
  std::optional<Provided> provided_;
  NameSet built_;
  NameSet rewritten_by_builds_;

  std::set<const Gate*> shareable_;  // They passed without writing in the copy.
};

}  // namespace

std::unique_ptr<Checkout> OpenCopy(const Workspace& workspace, const Snapshot& snapshot,
                                   const SandboxOptions& options) {
  return std::make_unique<KeptCopy>(workspace, snapshot, options);
}

}  // namespace assay
