#include "tools/assay/nightly/merge.h"

#include "tools/assay/cli/junit_file.h"
#include "tools/assay/cli/show_failure.h"
#include "tools/assay/cli/show_item.h"
#include "tools/assay/nightly/history.h"
#include "tools/assay/nightly/import_results.h"
#include "tools/assay/nightly/merge_files.h"

namespace assay {
namespace {

using records::ShardState;

class MergeCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("shards", "PATH", paths_, "The shards' records: files, or folders of *.jsonl");
    options.Optional("--run-id", "ID", expected_.run, "Shards of any other run are foreign");
    options.Flag("--any-age", expected_.any_age, "Without --run-id, accept shards that are 12 hours old or more");
    options.Optional("--lane", "LANE", expected_.lane, "Shards of any other lane are foreign");
    options.Optional("--out", "FILE", out_, "Write the merged records to a file too");
    options.Optional("--keep", "DIR", keep_, "Add them to a folder of past runs, for `assay history`");
    junit_.Declare(options);
  }

  int Run(Console& console) override {
    if (paths_.empty()) {
      throw Refused("name the files or folders that hold the shards' records");
    }
    if (FindRoot()) {
      return MergeInProject(Workspace::Open(), console);
    }
    const Merged merged = Merge(ReadShardFiles(paths_, out_, console.Remarks()), expected_, NowMicroseconds());
    return Report(merged, OutputFiles(merged), console);
  }

 private:
  int MergeInProject(const Workspace& workspace, Console& console) const {
    if (expected_.lane) {
      workspace.config().LaneNamed(*expected_.lane);
    }
    const std::vector<RecordFile> shards = ReadShardFiles(paths_, out_, console.Remarks());
    for (const RecordFile& shard : shards) {
      if (StartsAsShard(shard)) {
        workspace.NoteWritten(shard.name);  // A shard that was copied here is no input.
      }
    }
    Merged merged = Merge(shards, expected_, NowMicroseconds());
    const std::vector<fs::path> files = OutputFiles(merged);
    junit_.Exclude(workspace);
    for (const fs::path& file : files) {
      workspace.NoteWritten(file);
    }
    const Snapshot snapshot = workspace.Snap();
    if (merged.run.shards > 0 && !RanOn(merged, workspace, snapshot)) {
      OtherContent(merged, console);
    }
    const int exit_code = Report(merged, files, console);
    ImportResults(merged, workspace, snapshot);
    if (keep_ && merged.run.verdict != Verdict::kPass) {
      KeepFailures(workspace.config(), merged.run.lane, files.back(), console);
    }
    return exit_code;
  }

  // With these records, the report of the kept folder says since when each gate and test has failed. A fault in an
  // earlier run's file must not change this run's exit code.
  void KeepFailures(const Config& config, const std::string& lane, const fs::path& kept, Console& console) const {
    try {
      History history(config, lane.empty() ? Strings() : Strings{lane}, NowMicroseconds());
      history.Read(*keep_);
      history.ForEachFailure([&](const GateFailure& failure) {
        if (lane.empty() || failure.gate.lane == lane) {
          Append(kept, Join(failure.Lines(), "\n") + "\n");
          ShowFailure(failure, console);
        }
      });
    } catch (const Refused& refusal) {
      console.Remark(fmt::format("note: the earlier runs cannot say when the failures began: {}", refusal.what()));
    }
  }

  // Shards that never started leave an earlier run's files, which agree with each other.
  void OtherContent(Merged& merged, Console& console) const {
    const std::string other = "the shards ran on other content than this checkout's";
    if (expected_.run) {
      return console.Remark("note: " + other + ", so its evidence may be stale");
    }
    merged.Doubt(other + "; if that is meant, name their run with --run-id, or merge outside the project");
  }

  // The file of --keep is the last.
  std::vector<fs::path> OutputFiles(const Merged& merged) const {
    std::vector<fs::path> files;
    if (out_) {
      files.emplace_back(*out_);
    }
    if (keep_) {
      files.push_back(KeptFile(*keep_, merged.run));
    }
    return files;
  }

  int Report(const Merged& merged, const std::vector<fs::path>& files, Console& console) const {
    const Strings lines = merged.Lines();
    for (const fs::path& file : files) {
      WriteAtomic(file, Join(lines, "\n") + "\n");
    }
    for (const std::string& line : lines) {
      console.EmitLine(line);
    }
    std::vector<JunitCase> cases = {{"assay", "merge", merged.run.verdict, merged.run.reason}};
    for (const ItemResult& finding : merged.findings) {
      cases.push_back(CaseOf(finding.result, finding.tests));
    }
    junit_.Write(cases);
    Show(merged, console);
    if (keep_) {
      console.Say("kept in " + files.back().native());
    }
    return ExitCode(merged.run.verdict);
  }

  static void Show(const Merged& merged, Console& console) {
    Tally tally;
    for (const ItemResult& finding : merged.findings) {
      tally.Add(WordOf(finding.result), VerdictOf(finding.result));
      if (VerdictOf(finding.result) != Verdict::kPass) {
        ShowItem(finding.result, console);
      }
    }
    for (const records::ShardStatus& shard : merged.shards) {
      const bool whole = shard.state == ShardState::kWhole;
      console.Row({std::string(Name(shard.state)), shard.seconds > 0 ? fmt::format("{:.2f} s", shard.seconds) : "",
                   shard.shard > 0 ? fmt::format("shard {}", shard.shard) : "", shard.host, shard.file},
                  {12, 9, 8}, Name(shard.state), whole ? Verdict::kPass : Verdict::kNotMeasured);
      if (!whole) {
        console.Say("    " + shard.reason);
      }
    }
    if (!merged.findings.empty()) {
      console.Say(fmt::format("{}: {}", Count(std::ssize(merged.findings), "item"), tally.Text()));
    }
    const std::string_view verdict = Name(merged.run.verdict);
    console.Row({std::string(verdict), merged.run.reason}, {12}, verdict, merged.run.verdict);
  }

  Strings paths_;
  Expected expected_;
  std::optional<std::string> out_, keep_;
  JunitFile junit_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeMerge() { return std::make_unique<MergeCommand>(); }

}  // namespace assay
