#include "tools/assay/nightly/history.h"

#include "tools/assay/cli/shared.h"

namespace assay {
namespace {

using records::LaneStatus;
using records::Recency;

// Returns the count of the lanes that have a `max_age`.
Tally ShowLanes(const std::vector<LaneStatus>& lanes, Console& console) {
  Tally tally;
  std::vector<Strings> rows = {{"STATE", "LANE", "MAX AGE", "LATEST", "CARD", ""}};
  for (const LaneStatus& lane : lanes) {
    console.Emit(lane);
    const bool limited = lane.state != Recency::kNoLimit;
    rows.push_back({std::string(Name(lane.state)), lane.lane, limited ? Age(lane.max_age_s) : "",
                    std::string(Name(lane.latest)), lane.card, lane.reason});
    if (limited) {
      tally.Add(Name(lane.state), lane.state == Recency::kRecent ? Verdict::kPass : Verdict::kFail);
    }
  }
  const std::vector<std::size_t> widths = Widths(rows);
  for (const Strings& row : rows) {
    const bool late = row.front() == Name(Recency::kOverdue) || row.front() == Name(Recency::kNever);
    console.Row(row, widths, late ? row.front() : "", Verdict::kFail);
  }
  return tally;
}

void ShowFlaky(const records::FlakyGate& flaky, std::int64_t now_us, Console& console) {
  const std::string where =
      (flaky.card.empty() ? "" : " on " + flaky.card) + (flaky.compute.empty() ? "" : " at compute " + flaky.compute);
  console.Emit(flaky);
  console.Say(fmt::format("flaky: {} passed {} and failed {} on the same inputs{}, last {} ago: {}", flaky.gate,
                          Count(flaky.passed, "time"), Count(flaky.failed, "time"), where,
                          Age(SecondsBetween(flaky.last_failed_us, now_us)), Cut(flaky.reason, 200)));
}

class HistoryCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("folder", "DIR", folder_, "Past runs: every *.jsonl below it");
    options.Repeated("--lane", "L", lanes_, "Only this lane and its gates");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    const std::int64_t now_us = NowMicroseconds();
    History history(workspace.config(), lanes_, now_us);
    if (out_ && HoldsResults(*out_)) {
      throw Refused(fmt::format("--out would overwrite the results in {}", *out_));
    }
    history.Read(folder_);
    KeepRecords(workspace, out_, console);
    for (const std::string& problem : history.Problems()) {
      console.Remark("note: " + problem);
    }
    const Tally tally = ShowLanes(history.Lanes(), console);
    history.flaky().ForEach([&](const records::FlakyGate& flaky) { ShowFlaky(flaky, now_us, console); });
    if (tally.Text().empty()) {
      console.Remark("no selected lane has a `max_age` to be held to; set one in assay.toml");
      return records::kExitNotMeasured;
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
