// The working tree, its store and the machines that run its gates, put together for a command.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/cli/options.h"
#include "tools/assay/probe/run_probe.h"
#include "tools/assay/sandbox/context.h"
#include "tools/assay/sandbox/local_host.h"

namespace assay {

class Hosts;

// Where gates run, and how they get a card there.
struct HostFlags {
  void Declare(Options& options);
  // Without those of strict runs, whose names a probe may have for flags of its own.
  void DeclareForProbes(Options& options);
  // `on` with each host once. Refuses a name that is none.
  Strings Destinations() const;
  // The flags that a command needs in order to run the same way again.
  std::string Text() const;
  bool IsStrict() const { return strict || strict_seed; }

  std::optional<double> wait_s;
  bool share_card = false;
  bool strict = false;
  std::optional<int> strict_seed;
  Strings on;
};

// Make it after naming the files that the command writes, since it takes the snapshot.
class HostedProject {
 public:
  // `lanes` are those by which the gates were selected.
  HostedProject(const Workspace& workspace, const HostFlags& flags, const Strings& lanes, Console& console);
  ~HostedProject();

  const Snapshot& snapshot() const { return snapshot_; }
  const Context& context() const { return context_; }

  // On the first host, and stored for the evidence. Here it runs in `folder`, and elsewhere in the project's root.
  FinishedProbe RunProbe(ProbeRequest request, const fs::path& folder) const;

 private:
  const Snapshot snapshot_;
  const Store store_;
  LocalHost local_;
  const std::unique_ptr<Hosts> hosts_;
  const Context context_;
};

}  // namespace assay
