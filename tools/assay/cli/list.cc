#include "tools/assay/cli/shared.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

class ListCommand : public Subcommand {
 public:
  void Declare(Options& options) override { options.Repeated("--lane", "L", lanes_, "Only the gates of a lane"); }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    const Config& config = workspace.config();
    const Strings required = config.Required();
    const std::vector<const Gate*> gates = config.Select({}, lanes_);
    std::optional<Snapshot> snapshot;
    for (const Gate* gate : gates) {
      if (gate->inputs) {
        CheckInputPatterns(config, *gate, (snapshot ? snapshot : snapshot = workspace.Snap())->tree);
      }
    }
    std::vector<Strings> rows = {{"GATE", "LANES", "RUNNER", "CARDS", "REQUIRED", "COMMAND"}};
    for (const Gate* gate : gates) {
      records::GateInfo info{gate->name, gate->rules.runner,           gate->command.Text(),
                             {},         gate->needs.gpus.value_or(0), Has(required, gate->name)};
      for (const Lane& lane : config.lanes) {
        if (Has(lane.gates, gate->name)) {
          info.lanes.push_back(lane.name);
        }
      }
      console.Emit(info);
      rows.push_back({info.gate, Join(info.lanes, ","), info.runner, std::to_string(info.gpus),
                      info.required ? "yes" : "no", Cut(info.command, 100)});
    }
    const std::vector<std::size_t> widths = Widths(rows);
    for (const Strings& row : rows) {
      console.Row(row, widths);
    }
    return records::kExitPass;
  }

 private:
  Strings lanes_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeList() { return std::make_unique<ListCommand>(); }

}  // namespace assay
