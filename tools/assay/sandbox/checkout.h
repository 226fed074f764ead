// Where the local sandbox builds: the user's tree or a copy of it.
//
// The sandbox decides when to build and run. A checkout wraps each of the two steps with what it takes, in that kind of
// place, to know that the step saw the snapshot's files and no others.
#pragma once

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class Checkout {
 public:
  // These run the gate's build or its command, in the place that the checkout provides.
  using BuildStep = std::function<bool(const Place& place)>;  // Returns whether the build succeeded.
  using RunStep = std::function<void(const Place& place)>;

  virtual ~Checkout() = default;
  virtual const Place& place() const = 0;

  // Whether what has been built here so far is good for this request.
  virtual bool Holds(const RunRequest& /*request*/) { return true; }
  // Puts the request's files in place and takes the step, which does nothing for a gate without a build.
  virtual records::Build Build(const RunRequest& request, const BuildStep& build) = 0;

  // Whether another run may use these files while this gate runs.
  virtual bool CanShare(const Gate& /*gate*/) { return true; }
  // Takes the step, which fills in `result`. Throws NotMeasured when what ran was not the request's content, and
  // returns false when the request must be tried again.
  virtual bool Run(const RunRequest& request, RunResult& result, const RunStep& run) = 0;

  // Throws NotMeasured when one of the gate's inputs has been edited here. That explains any other problem.
  virtual void RequireUnedited(const Gate& /*gate*/, RunResult& /*result*/) {}
  // Whether builds of different gates can be kept here side by side at all.
  virtual bool KeepsSeveralBuilds() const { return false; }
};

// Throws NotMeasured unless the list of edited inputs is empty.
void RequireNoneEdited(const Strings& edited);

std::unique_ptr<Checkout> OpenWorkTree(const Workspace& workspace, const Snapshot& snapshot,
                                       const SandboxOptions& options, const Progress& waiting);
std::unique_ptr<Checkout> OpenCleanCopy(const Workspace& workspace, const Snapshot& snapshot);
std::unique_ptr<Checkout> OpenKeptCopy(const Workspace& workspace, const Snapshot& snapshot,
                                       const SandboxOptions& options);

}  // namespace assay
