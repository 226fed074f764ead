// The checkout of mutants and `prove`: a copy that is built incrementally, again and again, with other overlays.
//
// It keeps three promises. The build has taken in each change (build_reads.h). No run sees what an earlier one left
// (leftovers.h). And the gate has used this copy, and not the original above it (original_tree.h).
#include <algorithm>
#include <atomic>

#include "tools/assay/sandbox/build_reads.h"
#include "tools/assay/sandbox/c_sources.h"
#include "tools/assay/sandbox/checkout.h"
#include "tools/assay/sandbox/leftovers.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/sandbox/programs.h"

namespace assay {
namespace {

class KeptCopy : public Checkout {
 public:
  KeptCopy(const Workspace& workspace, const Snapshot& snapshot, const SandboxOptions& options)
      : workspace_(workspace),
        snapshot_(snapshot),
        scratch_(workspace, snapshot, options.name),
        reads_(scratch_.root(), options.files_to_change),
        original_(workspace, snapshot) {
    try {  // Now, since reading the originals later would look to another worker like a gate that uses them.
      empty_ = scratch_.Sync({}).emptied;
    } catch (const NotMeasured&) {  // The first build meets the same problem, and reports it.
      scratch_.RequireCleanBuild();
    }
    leftovers_.Note();
  }

  // What was built may still hold the last overlay, and the next process would not know to distrust its build.
  ~KeptCopy() override {
    try {
      if (build_was_doubted_) {
        scratch_.RequireCleanBuild();
      }
    } catch (const Refused&) {  // The disk is full, and the next baseline will say so.
    }
  }

  const Place& place() const override { return place_; }

  bool Holds(const RunRequest& request) override {
    if (disturbed_ || built_ == nullptr) {
      return false;
    }
    const bool same_files = built_ == request.overlay || *built_ == *request.overlay;
    return same_files && !NeedsCleanStart(*request.gate);
  }

  records::Build Build(const RunRequest& request, const BuildStep& build) override {
    if (disturbed_) {
      UndoRun({});
    }
    built_ = nullptr;
    passed_.clear();
    shareable_.clear();
    if (request.clean_build || NeedsCleanStart(*request.gate)) {
      scratch_.RequireCleanBuild();
    }
    if (request.clean_build && !request.overlay->empty()) {
      build_was_doubted_ = true;
    }
    while (!BuildOnce(request, build)) {
      DoubtBuild();
    }
    leftovers_.Note();
    built_ = request.overlay;
    return clean_ ? records::Build::kClean : records::Build::kIncremental;
  }

  bool CanShare(const Gate& gate) override { return shareable_.contains(&gate); }

  bool Run(const RunRequest& request, RunResult& result, const RunStep& run) override {
    if (disturbed_) {
      return false;
    }
    const bool stands = CanShare(*request.gate) ? RunBesideOthers(run) : RunByItself(request, result, run);
    const Traits& traits = traits_.at(request.gate);
    result.may_be_stale = !request.clean_build && (traits.compiles || !traits.tracks_headers);
    return stands;
  }

 private:
  // What is known of a gate.
  struct Traits {
    bool compiles = false;  // Its command does.
    bool tracks_headers = true;
    bool started_clean = false;
    bool has_run = false;
  };

  Traits& Admit(const Gate& gate) {
    if (!traits_.contains(&gate)) {
      RequireSelfContained(workspace_, gate, place_);
      traits_[&gate] = {CommandBuilds(gate, place_), TracksHeaders(gate)};
    }
    return traits_.at(&gate);
  }

  // Ninja, CMake and cargo know which headers an object was made from. Hand-written Makefiles may not.
  bool TracksHeaders(const Gate& gate) const {
    const std::vector<fs::path> programs = BuiltPrograms(gate, place_, snapshot_);
    const bool builds_nothing = programs.empty() && !IsCompiled(gate, place_);
    if (builds_nothing || FindRunner(gate.rules.runner).builds) {
      return true;
    }
    if (programs.empty()) {
      return leftovers_.HasFileNamed(".ninja_deps") || leftovers_.HasFileNamed("CMakeCache.txt");
    }
    return std::ranges::all_of(programs, [](const fs::path& program) { return BuildFolderOf(program).has_value(); });
  }

  // What an earlier campaign built without tracking headers cannot be trusted. And a command that compiles must do so
  // in its first run, or the limits that come from that run would leave no time for compiling.
  bool NeedsCleanStart(const Gate& gate) const {
    const auto known = traits_.find(&gate);
    const bool started = known != traits_.end() && (known->second.started_clean || known->second.has_run);
    if (started || empty_) {
      return false;
    }
    if (CommandBuildsUnaided(gate, place_)) {
      return true;
    }
    return !was_ever_clean_ && !TracksHeaders(gate);
  }

  void DoubtBuild() {
    scratch_.RequireCleanBuild();
    built_ = nullptr;
    build_was_doubted_ = true;
  }

  // Returns false when the build has missed a change.
  bool BuildOnce(const RunRequest& request, const BuildStep& build) {
    const Gate& gate = *request.gate;
    const Scratch::Synced synced = scratch_.Sync(*request.overlay);
    empty_ = empty_ || synced.emptied;
    Traits& traits = Admit(gate);
    clean_ = std::exchange(empty_, false);
    if (clean_) {
      was_ever_clean_ = traits.started_clean = true;
    }
    if (!traits.tracks_headers) {
      TouchIncluders(synced.written);
    }
    reads_.Start(traits.compiles ? gate.command.Text() : BuildIdentity(gate), clean_, *request.overlay, synced.written);
    original_.Start(*request.overlay);
    if (!build(place_) || traits.compiles) {
      return true;
    }
    reads_.EndBuild();
    return !reads_.MissedAChange();
  }

  void TouchIncluders(const Strings& written) {
    if (std::ranges::none_of(written, IsHeader)) {
      return;
    }
    Strings code;
    for (const auto& item : snapshot_.files) {
      if (IsCode(item.first) && scratch_.IsSource(item.first)) {
        code.push_back(item.first);
      }
    }
    for (const std::string& path : ChangedAndIncluders(place_.root, code, {written.begin(), written.end()})) {
      scratch_.Touch(path);
    }
  }

  void RunWithOwnTemporaryFolder(const RunStep& run) const {
    const TempFolder temporary;
    Place place = place_;
    place.env["TMPDIR"] = temporary.path();
    run(place);
  }

  // Nothing is undone while runs share the copy, so every run that another's writing could have disturbed sees it.
  bool RunBesideOthers(const RunStep& run) {
    RunWithOwnTemporaryFolder(run);
    if (leftovers_.None()) {
      return true;
    }
    disturbed_ = true;
    return false;
  }

  bool RunByItself(const RunRequest& request, RunResult& result, const RunStep& run) {
    const Gate& gate = *request.gate;
    Traits& traits = Admit(gate);
    disturbed_ = true;  // In case the step throws.
    RunWithOwnTemporaryFolder(run);
    const bool first_run = !std::exchange(traits.has_run, true);
    if (first_run) {
      traits.tracks_headers = TracksHeaders(gate);
    }
    const bool wrote =
        UndoRun({.ordinary = first_run || (clean_ && traits.compiles), .keep_products = traits.compiles});
    if (!result.passed()) {
      return true;
    }
    if (!passed_.contains(&gate) && !PassSawTheOverlay(request, traits)) {
      DoubtBuild();
      return false;
    }
    passed_.insert(&gate);
    if (!wrote) {
      shareable_.insert(&gate);
    }
    return true;
  }

  // A pass may only mean that the change never reached what ran. False when a clean build must settle that.
  bool PassSawTheOverlay(const RunRequest& request, const Traits& traits) {
    if (!request.overlay->empty()) {
      original_.RequireUnused();
    }
    if (traits.compiles && passed_.empty()) {
      reads_.EndBuild();
    }
    if (!traits.compiles && request.gate->build.empty()) {
      return true;
    }
    return !reads_.MissedAChange() && !reads_.MayHaveMissedAChange();
  }

  // Returns whether anything had been written.
  bool UndoRun(const Leftovers::Rules& rules) {
    const Leftovers::Left left = leftovers_.Undo(rules);
    disturbed_ = false;
    if (left == Leftovers::Left::kSpoiledProducts) {
      scratch_.RequireCleanBuild();
    }
    if (left >= Leftovers::Left::kEditedSources) {
      built_ = nullptr;
    }
    return left != Leftovers::Left::kNothing;
  }

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  Scratch scratch_;
  const Place place_ = scratch_.place();
  Leftovers leftovers_{scratch_};
  BuildReads reads_;
  OriginalWatch original_;
  std::map<const Gate*, Traits> traits_;
  bool empty_ = false;  // Nothing has been built since the copy was emptied.
  bool was_ever_clean_ = false;
  bool build_was_doubted_ = false;
  std::atomic<bool> disturbed_ = false;  // A run may have written something that has not been undone.

  // Of the latest build.
  std::shared_ptr<const Overlay> built_;  // Null when the copy needs another.
  bool clean_ = false;
  std::set<const Gate*> passed_;
  std::set<const Gate*> shareable_;  // They passed without writing in the copy.
};

}  // namespace

std::unique_ptr<Checkout> OpenKeptCopy(const Workspace& workspace, const Snapshot& snapshot,
                                       const SandboxOptions& options) {
  return std::make_unique<KeptCopy>(workspace, snapshot, options);
}

}  // namespace assay
