// A Sandbox in one checkout of this machine. Its Run is the one function that builds and runs a gate.
//
// Runs go on side by side while they need the same files and builds. A request that needs others waits for them to end.
#pragma once

#include <shared_mutex>

#include "tools/assay/sandbox/checkout.h"
#include "tools/assay/sandbox/local_host.h"
#include "tools/assay/sandbox/warm_python.h"
#include "tools/assay/sandbox/watched_run.h"

namespace assay {

class LocalSandbox : public Sandbox {
 public:
  LocalSandbox(LocalHost& host, std::unique_ptr<Checkout> checkout, const SandboxOptions& options)
      : host_(host), checkout_(std::move(checkout)), options_(options) {}
  ~LocalSandbox() override { host_.ReleaseCards(); }

  // These two pass on a checkout's Misplaced.
  RunResult Run(const RunRequest& request) override;
  RunResult Build(const RunRequest& request) override;
  fs::path LogFolder() const override { return checkout_->place().Beside(".logs"); }

  void ForgetBuilds() { checkout_->ForgetBuilds(); }
  // The files outside this checkout that the gate's latest build wrote.
  NameSet WrittenOutside(const Gate& gate) const;

 private:
  struct FinishedBuild {
    records::Build kind = records::Build::kNone;
    Ending ending;
    fs::path log;
    std::string advice;      // On its failure.
    std::string unobserved;  // Why, if it was.
    NameSet written_outside;
  };

  bool Attempt(const RunRequest& request, RunResult& result);
  void EnsureBuilt(const RunRequest& request, RunResult& result);
  FinishedBuild RunBuild(const RunRequest& request, RunResult& result);
  void NoteBuild(const Gate& gate, const Observation& observation, FinishedBuild& build);
  bool HasFailedBuild(const Gate& gate) const;
  bool Measure(const RunRequest& request, RunResult& result);
  bool Reuse(const RunRequest& request, RunResult& result);
  void Execute(const RunRequest& request, const Place& place, RunResult& result);
  RunKey KeyOf(const RunRequest& request) const;
  WatchPlan PlanWatching(const RunRequest& request, const RunKey& key);
  TreeKernels KernelsInPlace(const Observation* run);  // Without it, kernels go by their names alone.
  WarmPython& WarmPythonOf(const Gate& gate, bool is_strict);
  bool NeedsReview(const Gate& gate) const;
  void Review(const RunRequest& request, RunResult& result);
  void Explain(const RunRequest& request, std::string why, RunResult& result);

  LocalHost& host_;
  const std::unique_ptr<Checkout> checkout_;
  const SandboxOptions options_;

  std::mutex entry_;                                         // Held by a request until its run has the files.
  std::shared_mutex files_;                                  // Shared by runs, and held alone by a build.
  std::map<std::string, FinishedBuild> builds_;              // The latest of each BuildIdentity.
  std::set<const Gate*> reviewed_;                           // Under the checkout's lock.
  std::map<std::pair<const Gate*, bool>, WarmPython> warm_;  // Likewise.
  std::optional<std::vector<DeclaredKernel>> declared_;      // Likewise.
};

}  // namespace assay
