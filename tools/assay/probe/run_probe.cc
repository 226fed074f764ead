#include "tools/assay/probe/run_probe.h"

#include "records/startup.h"
#include "tools/assay/process/card_hold.h"
#include "tools/assay/process/supervisor.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/disturbance.h"

namespace assay {
namespace {

constexpr double kLongestProbeSeconds = 24 * 3600;
constexpr std::string_view kPrefix = "assay-probe-";

}  // namespace

fs::path FindProbe(const std::string& name) {
  const fs::path own = fs::read_symlink("/proc/self/exe").parent_path();
  const Env search = {{"PATH", own.native() + ":" + Lookup(CurrentEnv(), "PATH")}};
  if (const auto found = FindProgram(std::string(kPrefix) + name, search, "."); found && !Contains(name, "/")) {
    return *found;
  }
  Strings names;
  for (const std::string& file : ListFolder(own)) {
    if (file.starts_with(kPrefix)) {
      names.push_back(file.substr(kPrefix.size()));
    }
  }
  throw Refused(Unknown("probe", name, names));
}

FinishedProbe RunProbe(const std::string& name, const Strings& command, std::optional<double> wait_s,
                       const Progress& remark) {
  const TempFolder folder;
  const fs::path inbox = folder.path() / "records.jsonl";
  Job job{command, ".", CurrentEnv(), folder.path() / kLogName, {kLongestProbeSeconds}};
  job.env[records::kRecordsVariable] = inbox;
  const CardHold lease(kLease, "the probe " + name, wait_s.value_or(Gate().wait_timeout_s), remark);
  lease.Export(job.env);
  job.locks = lease.locks();

  const measure::Watch watch;
  const Ending ending = Supervise(job).ending;
  if (ending.kind == Ending::Kind::kInterrupted) {
    throw NotMeasured(ending.why);
  }
  FinishedProbe finished;
  finished.run = JudgeProbe(Stat(inbox) ? ReadText(inbox, kMaxHandedBytes) : "", ending, watch);
  finished.refused = ending.kind == Ending::Kind::kExited && ending.code == records::kExitRefused;
  ReadPieces(job.log,
             [&](std::string_view piece) { finished.log += piece.substr(0, kMaxHandedBytes - finished.log.size()); });
  return finished;
}

void StoreProbe(const Workspace& workspace, const Snapshot& before, const std::string& name, const ProbeRun& run,
                const Progress& remark) {
  if (run.records.empty() && run.claim.verdict != Verdict::kFail) {
    return;
  }
  if (const Tree edited = TreeWatch(workspace, before).Edited(); !edited.empty()) {
    remark(fmt::format("note: {} changed during the run, so it is not kept as evidence", edited[0].path));
    return;
  }
  std::string text;
  for (const std::string& record : run.records) {
    text += record + "\n";
  }
  Store(workspace.state()).AddProbe(TreeId(workspace.Snap().tree), name, text);
}

}  // namespace assay
