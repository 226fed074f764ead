#include "tools/assay/sandbox/shares.h"

#include <algorithm>

namespace assay {

std::vector<Share> ShareOut(Host& host, const Gates& gates, bool on_each_card) {
  std::vector<Share> shares;
  for (const Gate* gate : gates) {
    std::vector<Host*> machines = host.MachinesFor(*gate);
    machines.resize(on_each_card ? machines.size() : 1);
    for (Host* machine : machines) {
      const auto known = std::ranges::find(shares, machine, &Share::machine);
      (known != shares.end() ? *known : shares.emplace_back(Share{machine})).gates.push_back(gate);
    }
  }
  return shares;
}

}  // namespace assay
