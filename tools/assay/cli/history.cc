#include "tools/assay/nightly/history.h"

#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_failure.h"
#include "tools/assay/cli/show_tests.h"

namespace assay {
namespace {

using records::LaneStatus;
using records::Recency;

// Returns the count of the lanes that have a `max_age`.
Tally ShowLanes(const std::vector<LaneStatus>& lanes, Console& console) {
  Tally tally;
  if (lanes.empty()) {
    return tally;
  }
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

void ShowAllFlaky(FlakyFinder& finder, Console& console) {
  bool any = false;
  const auto show = [&](const auto& flaky) {
    ShowFlaky(flaky, console);
    any = true;
  };
  finder.ForEach(show, show);
  if (!any) {
    console.Say("no gate or test both passed and failed on the same inputs");
  }
}

class HistoryCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Optional("folder", "DIR", folder_,
                     "Past runs: every *.jsonl below it; by default, this checkout's results");
    options.Repeated("--lane", "LANE", lanes_, "Only this lane and its gates");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    History history(workspace.config(), lanes_, NowMicroseconds());
    if (out_ && HoldsResults(*out_)) {
      throw Refused(fmt::format("--out would overwrite the results in {}", *out_));
    }
    if (folder_) {
      history.Read(*folder_);
    } else if (!history.ReadStore(workspace.state())) {
      throw NotMeasured("no gate has a result here; run some, or name a folder of past runs");
    }
    KeepRecords(workspace, out_, console);
    for (const std::string& problem : history.Problems()) {
      console.Remark("note: " + problem);
    }
    const Tally tally = ShowLanes(history.Lanes(), console);
    history.ForEachFailure([&](const GateFailure& failure) { ShowFailure(failure, console); });
    ShowAllFlaky(history.flaky(), console);
    if (tally.Text().empty() && !folder_) {
      return records::kExitPass;
    }
    if (tally.Text().empty()) {
      console.Remark("no selected lane has a `max_age` to be held to; set one in assay.toml");
      return records::kExitNotMeasured;
    }
    console.Say("lanes: " + tally.Text());
    return ExitCode(tally.verdict());
  }

 private:
  Strings lanes_;
  std::optional<std::string> folder_, out_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeHistory() { return std::make_unique<HistoryCommand>(); }

}  // namespace assay
