// The user's own tree as a checkout. Its build folders may have been written by anyone, and its files may be edited at
// any moment, so a ledger checks the first and a watch the second.
#include <mutex>

#include "tools/assay/sandbox/checkout.h"
#include "tools/assay/sandbox/ledger.h"
#include "tools/assay/sandbox/programs.h"
#include "tools/assay/tree/disturbance.h"

namespace assay {
namespace {

class WorkTree : public Checkout {
 public:
  WorkTree(const Workspace& workspace, const Snapshot& snapshot, Gates gates, Progress waiting)
      : workspace_(workspace), snapshot_(snapshot), gates_(std::move(gates)), waiting_(std::move(waiting)) {
    workspace.NoteCreated(workspace.Redirections());
  }

  ~WorkTree() override {
    try {
      if (ledger_) {
        Ledger::NoteEnded(workspace_);
      }
    } catch (const Refused&) {  // Without this note, the next run errs towards not_measured.
    }
  }

  const Place& place() const override { return place_; }
  bool KeepsSeveralBuilds() const override { return true; }

  records::Build Build(const RunRequest& request, const BuildStep& build) override {
    const Gate& gate = *request.gate;
    if (gate.build.empty()) {
      return records::Build::kIncremental;
    }
    const std::scoped_lock lock(mutex_);
    const FileLock build_lock = LockBuilds(gate);
    Ledger& ledger = OpenLedger();
    ledger.RequireVisible(gate);
    Place locked = place_;
    locked.locks.push_back(build_lock.fd());
    build(locked);
    ledger.NoteBuilt();
    return records::Build::kIncremental;
  }

  bool Run(const RunRequest& request, RunResult& result, const RunStep& run) override {
    RequireCurrentProducts(*request.gate);
    run(place_);
    if (result.stage != RunResult::Stage::kReused) {
      RequireUnedited(*request.gate, result);
    }
    return true;
  }

  void RequireUnedited(const Gate& gate, RunResult& result) override {
    result.created = First(watch_.Created(), 1000);
    RequireNoneEdited(watch_.EditedInputs(gate));
  }

 private:
  FileLock LockBuilds(const Gate& gate) const {
    FileLock lock(workspace_.state() / "build.lock");
    lock.Lock("a build", gate.build_timeout_s, waiting_);
    return lock;
  }

  Ledger& OpenLedger() {
    if (!ledger_) {
      ledger_.emplace(workspace_, snapshot_, OutsideBuildFolders(gates_, place_));
    }
    return *ledger_;
  }

  // For a gate that runs what some build has made, assay's or another.
  void RequireCurrentProducts(const Gate& gate) {
    const std::vector<fs::path> programs = BuiltPrograms(gate, place_, snapshot_);
    if (programs.empty() && !IsCompiled(gate, place_)) {
      return;
    }
    const std::scoped_lock lock(mutex_);
    if (!ledger_) {
      const FileLock build_lock = LockBuilds(gate);
      OpenLedger().NoteBuilt();
    }
    ledger_->RequireVisible(gate);
    ledger_->RequireRemade(gate, programs);
  }

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const Gates gates_;
  const Progress waiting_;
  const Place place_{workspace_.root(), workspace_.state() / "turn"};
  TreeWatch watch_{workspace_, snapshot_};
  std::mutex mutex_;  // Of the ledger.
  std::optional<Ledger> ledger_;
};

}  // namespace

std::unique_ptr<Checkout> OpenWorkTree(const Workspace& workspace, const Snapshot& snapshot,
                                       const SandboxOptions& options, const Progress& waiting) {
  return std::make_unique<WorkTree>(workspace, snapshot, options.gates, waiting);
}

}  // namespace assay
