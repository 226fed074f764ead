#include "tools/assay/nightly/history.h"

#include "tools/assay/cli/shared.h"

namespace assay {
namespace {

using records::Recency;

class HistoryCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("folder", "DIR", folder_, "RunHistory runs: every *.jsonl below it");
    options.Repeated("--lane", "L", lanes_, "Only this lane and its gates");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    const Config& config = workspace.config();
    Strings gates;
    for (const Gate* gate : config.Select({}, lanes_)) {
      gates.push_back(gate->name);
    }
    const std::int64_t now_us = NowMicroseconds();
    RunHistory past = ReadHistory(folder_);
    DropFuture(past, now_us);
    const std::vector<records::FlakyGate> flaky_gates = FlakyGates(past);
    DropAmbiguous(past, config.lanes);
    if (out_ && Stat(*out_).value_or(FileStat()).regular() && !ReadHistory(*out_).results.empty()) {
      throw Refused(fmt::format("--out would overwrite the results in {}", *out_));
    }
    KeepRecords(workspace, out_, console);
    for (const std::string& problem : past.problems) {
      console.Remark("note: " + problem);
    }

    Tally tally;
    std::vector<Strings> rows = {{"STATE", "LANE", "MAX AGE", "LATEST", "CARD", ""}};
    for (const Lane& lane : config.lanes) {
      if (!lanes_.empty() && !Has(lanes_, lane.name)) {
        continue;
      }
      const records::LaneStatus status = StatusOfLane(lane, past, now_us);
      console.Emit(status);
      rows.push_back({std::string(Name(status.state)), lane.name, lane.max_age_s ? Age(*lane.max_age_s) : "",
                      std::string(Name(status.latest)), status.card, status.reason});
      if (lane.max_age_s) {
        tally.Add(Name(status.state), status.state == Recency::kRecent ? Verdict::kPass : Verdict::kFail);
      }
    }
    const std::vector<std::size_t> widths = Widths(rows);
    for (const Strings& row : rows) {
      const bool late = row.front() == Name(Recency::kOverdue) || row.front() == Name(Recency::kNever);
      console.Row(row, widths, late ? row.front() : "", Verdict::kFail);
    }

    for (const records::FlakyGate& flaky : flaky_gates) {
      if (!Has(gates, flaky.gate)) {
        continue;
      }
      console.Emit(flaky);
      console.Say(fmt::format("flaky: {} passed {} and failed {} on the same inputs{}, last {} ago: {}", flaky.gate,
                              Count(flaky.passed, "time"), Count(flaky.failed, "time"),
                              flaky.compute.empty() ? "" : " at compute " + flaky.compute,
                              Age((static_cast<double>(now_us) - static_cast<double>(flaky.last_failed_us)) / 1e6),
                              Cut(flaky.reason, 200)));
    }
    if (tally.Text().empty()) {
      throw NotMeasured("no selected lane has a `max_age` to be held to; set one in assay.toml");
    }
    console.Say("lanes: " + tally.Text());
    return ExitCode(tally.verdict());
  }

 private:
  std::string folder_;
  Strings lanes_;
  std::optional<std::string> out_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeHistory() { return std::make_unique<HistoryCommand>(); }

}  // namespace assay
