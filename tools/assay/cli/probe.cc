#include <algorithm>

#include "records/startup.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/probe/probe_records.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/disturbance.h"

namespace assay {
namespace {

constexpr std::string_view kPrefix = "assay-probe-";

// Beside assay itself, or else on the PATH.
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

int ShowHelp(const Strings& command, Console& console) {
  const Captured help = Capture({command});
  if (help.code != 0) {
    throw Refused(fmt::format("the probe gives no help: {}", Printable(Cut(Trim(help.err), 600))));
  }
  console.Print(help.out);
  return records::kExitPass;
}

class ProbeCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("name", "NAME", name_, "Runs assay-probe-NAME, and passes it every flag that is not listed here");
    options.Number("--wait", "SECONDS", wait_, 0, 1e7, "How long to wait for the lease");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
    options.Others(arguments_);
  }

  int Run(Console& console) override {
    CatchInterrupts();
    arguments_.insert(arguments_.begin(), FindProbe(name_));
    // Among other flags, -h may be the probe's own.
    if (Has(arguments_, "--help") || (arguments_.size() == 2 && arguments_[1] == "-h")) {
      return ShowHelp(arguments_, console);
    }
    const std::optional<Workspace> workspace = FindRoot() ? std::optional(Workspace::Open()) : std::nullopt;
    if (out_ && workspace) {
      workspace->NoteWritten(*out_);
    }
    for (const std::string& word : Command{"", arguments_}.Words({})) {
      std::error_code absent;
      if (out_ && fs::equivalent(word, *out_, absent)) {
        throw Refused(fmt::format("--out would overwrite {}, which the probe reads", word));
      }
    }
    const std::optional<Snapshot> before = workspace ? std::optional(workspace->Snap()) : std::nullopt;
    const TempFolder folder;
    const auto [ending, run] = UnderLease(folder.path(), console);
    const bool refused = ending.kind == Ending::Kind::kExited && ending.code == records::kExitRefused;
    if (workspace && before && (!run.records.empty() || run.claim.verdict == Verdict::kFail)) {
      Keep(*workspace, *before, run.records, console);
    }
    if (out_ && !(refused && run.records.empty())) {
      console.KeepRecordsIn(*out_);  // A slip leaves the last file.
    }
    for (const std::string& record : run.records) {
      console.EmitLine(record);
      records::HandLine(record);
    }
    const std::string log = ReadFile(folder.path() / kLogName, kMaxHandedBytes);
    for (const std::string_view line : Split(log, '\n')) {
      run.records.empty() ? console.Remark(line) : console.Say(line);
    }
    if (refused && run.claim.verdict != Verdict::kFail) {
      return records::kExitRefused;
    }
    if (!run.explained) {
      console.Remark(fmt::format("{}: {}", Name(run.claim.verdict), run.claim.reason));
    }
    return ExitCode(run.claim.verdict);
  }

 private:
  std::pair<Ending, ProbeRun> UnderLease(const fs::path& folder, Console& console) const {
    const fs::path inbox = folder / "records.jsonl";
    Job job{arguments_, ".", CurrentEnv(), folder / kLogName, {24 * 3600}};
    job.env[records::kRecordsVariable] = inbox;
    const CardHold lease(kLease, "the probe " + name_, wait_.value_or(Gate().wait_timeout_s), console.Remarks());
    lease.Export(job.env);
    job.locks = lease.locks();
    const measure::Watch watch;
    const Ending ending = Supervise(job).ending;
    if (ending.kind == Ending::Kind::kInterrupted) {
      throw NotMeasured(ending.why);
    }
    return {ending, JudgeProbe(Stat(inbox) ? ReadText(inbox, kMaxHandedBytes) : "", ending, watch)};
  }

  // For `assay evidence`, in the place of this probe's last run on this tree.
  void Keep(const Workspace& workspace, const Snapshot& before, const Strings& handed, Console& console) const {
    if (const Tree edited = DisturbanceSince(workspace, before).edited; !edited.empty()) {
      return console.Remark(
          fmt::format("note: {} changed during the run, so it is not kept as evidence", edited[0].path));
    }
    std::string text;
    for (const std::string& record : handed) {
      text += record + "\n";
    }
    Store(workspace.state()).AddProbe(TreeId(workspace.Snap().tree), name_, text);
  }

  std::string name_;
  Strings arguments_;
  std::optional<double> wait_;
  std::optional<std::string> out_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeProbe() { return std::make_unique<ProbeCommand>(); }

}  // namespace assay
