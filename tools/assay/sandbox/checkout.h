// Where the local sandbox builds: the user's tree or a copy of it.
//
// The sandbox decides when to build and run. A checkout wraps each of the two steps with what it takes, in that kind of
// place, to know that the step saw the snapshot's files and no others.
#pragma once

#include <mutex>

#include "tools/assay/sandbox/build_memory.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/sandbox/outside_code.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Thrown for a gate that belongs in another checkout. Nothing that it has shown here counts.
struct Misplaced : std::exception {
  explicit Misplaced(bool to_own_copy) : needs_own_copy(to_own_copy) {}
  bool needs_own_copy;  // Its build clashes with another. Otherwise it has been found to build at all.
};

class Checkout {
 public:
  // These run the gate's build or its command, in the place that the checkout provides.
  using BuildStep = std::function<Finished(const Place& place)>;
  using RunStep = std::function<void(const Place& place)>;

  virtual ~Checkout() = default;
  virtual const Place& place() const = 0;

  // Whether the request's files are in place, and its build has been run on them.
  virtual bool Holds(const RunRequest& request) = 0;
  // Puts the request's files in place, and takes the step if the gate has a build.
  virtual records::Build Build(const RunRequest& request, const BuildStep& build) = 0;
  // Makes every build run again.
  virtual void ForgetBuilds() = 0;

  // Whether another run may use these files while this gate runs.
  virtual bool CanShare(const Gate& gate) = 0;
  // Takes the step, which fills in `result`. Throws NotMeasured when what ran was not the request's content, and
  // returns false when the request must be tried again.
  virtual bool Run(const RunRequest& request, RunResult& result, const RunStep& run) = 0;
  // Throws NotMeasured when one of the gate's inputs has been edited here. That explains any other problem.
  virtual void RequireUnedited(const Gate& gate, RunResult& result) = 0;

  // Runs side by side take turns at the memory.
  struct Locked {
    std::unique_lock<std::recursive_mutex> lock;
    BuildMemory& memory;
    const Provided& provided;
  };
  virtual Locked Lock() = 0;
};

// Throws NotMeasured unless the list of edited inputs is empty.
void RequireNoneEdited(const Strings& edited);

// Whether a build tool or a compiler has read a source.
bool Compiles(const Observation& observation, const Sources& sources);

std::unique_ptr<Checkout> OpenWorkTree(const Workspace& workspace, const Snapshot& snapshot, const Progress& waiting);
std::unique_ptr<Checkout> OpenCopy(const Workspace& workspace, const Snapshot& snapshot, const SandboxOptions& options);

}  // namespace assay
