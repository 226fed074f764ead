#include "tools/assay/config/gate_info.h"

namespace assay {

std::vector<records::GateInfo> DescribeGates(const Config& config, const std::vector<const Gate*>& gates) {
  std::map<std::string, Strings> lanes_by_gate;
  for (const Lane& lane : config.lanes) {
    for (const std::string& gate : NameSet(lane.gates.begin(), lane.gates.end())) {
      lanes_by_gate[gate].push_back(lane.name);
    }
  }
  const Strings required_names = config.Required();
  const NameSet required(required_names.begin(), required_names.end());
  std::vector<records::GateInfo> infos;
  for (const Gate* gate : gates) {
    infos.push_back({gate->name, gate->rules.runner, gate->command.Text(), lanes_by_gate[gate->name],
                     gate->needs.gpus.value_or(0), required.contains(gate->name)});
  }
  return infos;
}

}  // namespace assay
