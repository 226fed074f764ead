#include "tools/assay/nightly/lane_probe.h"

#include <unistd.h>

#include "records/startup.h"
#include "tools/assay/probe/probe_records.h"
#include "tools/assay/sandbox/execute.h"

namespace assay {
namespace {

// The reason that the worst record gives, or else the last thing that was said.
std::string Cause(const Strings& handed, std::string_view log) {
  if (std::string reason = WorstClaim(handed).reason; !reason.empty()) {
    return reason;
  }
  log = Trim(log);
  return std::string(log.substr(log.rfind('\n') + 1));
}

}  // namespace

ItemResult RunLaneProbe(const std::string& words, const fs::path& root, std::optional<double> wait_s) {
  const TempFolder folder;
  const fs::path out = folder.path() / "records.jsonl";
  const double wait = wait_s.value_or(Gate().wait_timeout_s);
  const Command command{fmt::format("{} probe {} --wait {} --out {}",
                                    ShellQuote(fs::read_symlink("/proc/self/exe").native()), words, wait,
                                    ShellQuote(out.native()))};
  Job job{command.Argv(), root, CurrentEnv(), folder.path() / kLogName, {wait + Gate().timeout_s}};
  job.env.erase(records::kRecordsVariable);
  sync();  // The witness would take the writing back of the lane's builds for another program.
  const Finished finished = Supervise(job);
  const Ending& ending = finished.ending;

  Strings handed;
  const std::string text = ReadIfPresent(out), log = ReadIfPresent(job.log);
  for (const std::string_view line : Split(text, '\n')) {
    handed.emplace_back(line);
  }
  records::ProbeResult result{
      .probe = words, .seconds = finished.seconds, .finished_us = NowMicroseconds(), .started = !handed.empty()};
  const bool exited = ending.kind == Ending::Kind::kExited;
  if (ending.clean() && !handed.empty()) {
    result.verdict = Verdict::kPass;
    return {result, handed};
  }
  if (exited && ending.code == records::kExitFail) {
    result.verdict = Verdict::kFail;
  }
  result.reason = ending.clean() ? "it handed in no record" : Printable(Cut(exited ? Cause(handed, log) : "", 600));
  if (result.reason.empty()) {
    result.reason = ending.Text();
  }
  return {result, handed};
}

}  // namespace assay
