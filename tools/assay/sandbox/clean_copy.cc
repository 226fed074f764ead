// The checkout of `run --clean`: a copy that is emptied before each build.
#include <mutex>

#include "tools/assay/sandbox/checkout.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/sandbox/scratch.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

class CleanCopy : public Checkout {
 public:
  CleanCopy(const Workspace& workspace, const Snapshot& snapshot)
      : workspace_(workspace), scratch_(workspace, snapshot, "clean"), original_(workspace, snapshot) {}

  const Place& place() const override { return place_; }

  records::Build Build(const RunRequest& request, const BuildStep& build) override {
    scratch_.RequireCleanBuild();
    scratch_.Sync(*request.overlay);
    RequireSelfContained(workspace_, *request.gate, place_);
    build(place_);
    original_.Start(*request.overlay);
    return records::Build::kClean;
  }

  bool Run(const RunRequest& request, RunResult& result, const RunStep& run) override {
    RequireSelfContained(workspace_, *request.gate, place_);
    run(place_);
    RequireUnedited(*request.gate, result);
    const std::scoped_lock lock(mutex_);
    original_.RequireUnused();
    return true;
  }

  void RequireUnedited(const Gate& gate, RunResult& /*result*/) override {
    RequireNoneEdited(Inputs(workspace_.config(), gate).Among(scratch_.Rewritten()));
  }

 private:
  const Workspace& workspace_;
  Scratch scratch_;
  const Place place_ = scratch_.place();
  std::mutex mutex_;  // Of the watch.
  OriginalWatch original_;
};

}  // namespace

std::unique_ptr<Checkout> OpenCleanCopy(const Workspace& workspace, const Snapshot& snapshot) {
  return std::make_unique<CleanCopy>(workspace, snapshot);
}

}  // namespace assay
