// The Sandbox of `assay run`, which gives each gate the checkout that it belongs in.
//
// A gate with nothing to build runs in the user's tree, and so does one with `in_place`. The others share one copy. A
// gate that is seen to build after all, or whose build clashes with another, moves, and assay remembers that.
#pragma once

#include "tools/assay/sandbox/local_sandbox.h"

namespace assay {

class Placement : public Sandbox {
 public:
  explicit Placement(LocalHost& host);

  RunResult Run(const RunRequest& request) override;
  RunResult Build(const RunRequest& request) override;
  fs::path LogFolder() const override;
  std::vector<Gates> BuildTogether(const std::vector<RunRequest>& requests, const GateCallback& unbuilt) override;

 private:
  std::string HomeOf(const Gate& gate) const;
  LocalSandbox& SandboxOf(const Gate& gate);
  RunResult InItsHome(const RunRequest& request, RunResult (LocalSandbox::*step)(const RunRequest&));
  void Move(const Gate& gate, const Misplaced& misplaced);
  void RemoveUnusedCopies();
  fs::path HomesFolder() const;
  bool CanRun(const Gate& gate);

  LocalHost& host_;
  std::mutex mutex_;
  std::map<std::string, std::string> homes_;  // By the id of a build that has had to move.
  std::map<std::string, std::unique_ptr<LocalSandbox>> sandboxes_;
};

}  // namespace assay
