// Finds a probe's program and runs it while every card and the host are held, so that nothing of ours disturbs it.
#pragma once

#include "tools/assay/probe/probe_records.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// assay-probe-NAME, beside assay itself or else on the PATH.
std::optional<fs::path> ProbeIfInstalled(const std::string& name);
// The same, but refuses with the nearest name.
fs::path FindProbe(const std::string& name);

struct ProbeRequest {
  std::string name;
  std::string arguments;  // As a shell would take them.
  std::optional<double> wait_s;
  double seconds = 24 * 3600;
  bool flush_first = false;  // The witness would take the writing back of earlier builds for another program.
};

struct ProbePlace {
  fs::path program;
  fs::path folder = ".";
  Env env = CurrentEnv();
};

struct FinishedProbe {
  ProbeRun run;
  bool refused = false;  // By its exit code, the probe did not accept its flags.
  std::string log;
  double seconds = 0;

  // A failure stands even then.
  bool is_refusal() const { return refused && run.claim.verdict != Verdict::kFail; }
};

// On this machine. Throws NotMeasured when the lease is not free in time, and after an interrupt.
FinishedProbe RunProbe(const ProbeRequest& request, const ProbePlace& place, const Progress& remark);

// Stores the run for `assay evidence`, in the place of this probe's last run on this tree. A run that says nothing is
// not stored, nor one during which the project was edited.
void StoreProbe(const Workspace& workspace, const Snapshot& before, const std::string& name, const ProbeRun& run,
                const Progress& remark);

}  // namespace assay
