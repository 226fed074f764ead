// The working tree, this machine and its store, put together for a command that runs gates.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/sandbox/context.h"
#include "tools/assay/sandbox/local_host.h"

namespace assay {

// Make it after naming the files that the command writes, since it takes the snapshot.
class LocalProject {
 public:
  LocalProject(const Workspace& workspace, std::optional<double> wait_s, Console& console)
      : snapshot_(workspace.Snap()),
        store_(workspace.state()),
        host_(workspace, snapshot_, {wait_s, console.Remarks(), console.Activity()}),
        context_{workspace.config(), snapshot_, host_, store_, console.Remarks(), console.Activity()} {}

  const Snapshot& snapshot() const { return snapshot_; }
  const Context& context() const { return context_; }

 private:
  const Snapshot snapshot_;
  const Store store_;
  LocalHost host_;
  const Context context_;
};

}  // namespace assay
