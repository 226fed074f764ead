#include <algorithm>

#include "tools/assay/cli/shared.h"
#include "tools/assay/config/gate_info.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

class ListCommand : public Subcommand {
 public:
  void Declare(Options& options) override { options.Repeated("--lane", "LANE", lanes_, "Only the gates of a lane"); }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    const Config& config = workspace.config();
    const std::vector<const Gate*> gates = config.Select({}, lanes_);
    if (std::ranges::any_of(gates, [](const Gate* gate) { return gate->inputs.has_value(); })) {
      const Snapshot snapshot = workspace.Snap();
      const InputIndex inputs(config, snapshot.tree);
      for (const Gate* gate : gates) {
        inputs.CheckPatterns(*gate);
      }
    }
    std::vector<Strings> rows = {{"GATE", "LANES", "RUNNER", "CARDS", "REQUIRED", "COMMAND"}};
    for (const records::GateInfo& info : DescribeGates(config, gates)) {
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
