// The Sandbox of this machine. Its Run is the one function that builds and runs a gate.
//
// Runs go on side by side while they need the same files and builds. A request that needs others waits for them to end.
#pragma once

#include "tools/assay/sandbox/checkout.h"
#include "tools/assay/sandbox/local_host.h"

namespace assay {

class LocalSandbox : public Sandbox {
 public:
  LocalSandbox(LocalHost& host, std::unique_ptr<Checkout> checkout, bool keep_cards)
      : host_(host), checkout_(std::move(checkout)), keep_cards_(keep_cards) {}
  ~LocalSandbox() override { host_.ReleaseCards(); }

  RunResult Run(const RunRequest& request) override;
  fs::path LogFolder() const override { return fs::path(checkout_->place().turns).replace_extension(".logs"); }
  RunResult Build(const RunRequest& request) override;
  std::vector<Gates> BuildTogether(const std::vector<RunRequest>& requests, const GateCallback& unbuilt) override;

 private:
  struct FinishedBuild {
    records::Build kind = records::Build::kNone;
    Ending ending;
    fs::path log;
  };

  bool Attempt(const RunRequest& request, RunResult& result);
  void EnsureBuilt(const RunRequest& request, RunResult& result);
  FinishedBuild RunBuild(const RunRequest& request, RunResult& result);
  bool HasFailedBuild(const Gate& gate) const;
  bool CanOverlap(const Gates& group) const;
  bool TryBuildBesideOthers(const RunRequest& request);
  void Measure(const RunRequest& request, const Place& place, RunResult& result);
  void MeasureAndIdentify(const RunRequest& request, const Place& place, RunResult& result);
  Strings Execute(const RunRequest& request, const Place& place, RunResult& result);
  void Identify(const Gate& gate, const Place& place, const std::vector<fs::path>& programs, RunKey& key) const;
  bool StillHolds(const EarlierPass& pass, const Gate& gate, const Place& place, RunKey key) const;
  void Explain(const RunRequest& request, std::string why, RunResult& result);

  LocalHost& host_;
  const std::unique_ptr<Checkout> checkout_;
  const bool keep_cards_;

  std::mutex entry_;                             // Held by a request until its run has the files.
  std::shared_mutex files_;                      // Shared by runs, and held alone by a build.
  std::map<std::string, FinishedBuild> builds_;  // By BuildIdentity: those whose products are in place.

  std::mutex checked_mutex_;
  std::map<const Gate*, bool> checked_;  // Gates whose programs were checked, and whether their command compiles.
};

}  // namespace assay
