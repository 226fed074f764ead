#include "tools/assay/mutation/generated/admitted_gates.h"

#include <algorithm>

#include "tools/assay/sandbox/shares.h"
#include "tools/assay/store/campaigns.h"
#include "tools/assay/tree/inputs.h"

namespace assay {

AdmittedGates::AdmittedGates(const Context& context, const Gates& gates, bool need_build) : context_(context) {
  key_.digest = DigestOfGates(context.config, context.snapshot.tree, NamesOf(gates));
  for (const Gate* gate : gates) {
    Admit(*gate, need_build);
  }
}

void AdmittedGates::Admit(const Gate& gate, bool need_build) {
  try {
    const RunKey key = context_.host.KeyOf(gate);
    if (need_build && gate.build.empty()) {
      throw NotMeasured("it has no `build`, which generated mutants need apart from its command");
    }
    key_.files.insert(key_.files.end(), key.files.begin(), key.files.end());
    key_.variables.insert(key_.variables.end(), key.variables.begin(), key.variables.end());
    key_.cards.card += fmt::format("{} on {}{};", gate.name, key.cards.card, key.strict ? ", strictly" : "");
    key_.cards.driver += key.cards.driver;
    key_.host += key.host;
    ready_.push_back(&gate);
  } catch (const NotMeasured& error) {
    unready_.emplace_back(&gate, Printable(error.what()));
  }
}

std::vector<Gates> AdmittedGates::Stages() const {
  std::vector<Gates> stages;
  for (const Share& share : ShareOut(context_.host, ready_, false)) {
    std::ranges::copy(GroupByBuild(share.gates), std::back_inserter(stages));
  }
  return stages;
}

SiteTrial AdmittedGates::Start(const std::string& file) const {
  SiteTrial all;
  for (const auto& [gate, why] : unready_) {
    if (Inputs(context_.config, *gate).Has(*context_.snapshot.Holder(file))) {
      all.Add(gate->name, {.reason = fmt::format("{} cannot run here: {}", gate->name, why)});
    }
  }
  return all;
}

}  // namespace assay
