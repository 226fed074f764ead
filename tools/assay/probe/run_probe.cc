#include "tools/assay/probe/run_probe.h"

#include <unistd.h>

#include "records/startup.h"
#include "tools/assay/base/companions.h"
#include "tools/assay/process/card_hold.h"
#include "tools/assay/process/supervisor.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/disturbance.h"

namespace assay {
namespace {

constexpr std::string_view kPrefix = "assay-probe-";

}  // namespace

std::optional<fs::path> ProbeIfInstalled(const std::string& name) {
  return Contains(name, "/") ? std::nullopt : FindCompanion(std::string(kPrefix) + name);
}

fs::path FindProbe(const std::string& name) {
  if (const std::optional<fs::path> found = ProbeIfInstalled(name)) {
    return *found;
  }
  Strings names;
  for (const std::string& file : ListFolder(OwnFolder())) {
    if (file.starts_with(kPrefix)) {
      names.push_back(file.substr(kPrefix.size()));
    }
  }
  throw Refused(Unknown("probe", name, names));
}

FinishedProbe RunProbe(const ProbeRequest& request, const ProbePlace& place, const Progress& remark) {
  const TempFolder folder;
  const fs::path inbox = folder.path() / "records.jsonl";
  const Command command{fmt::format("exec {} {}", ShellQuote(place.program.native()), request.arguments)};
  Job job{command.Argv(), place.folder, place.env, folder.path() / kLogName, {request.seconds}};
  job.env[records::kRecordsVariable] = inbox;
  if (request.flush_first) {
    sync();
  }
  const CardHold lease(kLease, "the probe " + request.name, {request.wait_s.value_or(Gate().wait_timeout_s)}, remark);
  lease.Export(job.env);
  job.locks = lease.locks();

  const measure::Watch watch;
  const Finished ran = Supervise(job);
  const Ending& ending = ran.ending;
  if (ending.kind == Ending::Kind::kInterrupted) {
    throw NotMeasured(ending.why);
  }
  FinishedProbe finished{.seconds = ran.seconds};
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
