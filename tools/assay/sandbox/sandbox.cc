#include "tools/assay/sandbox/sandbox.h"

#include <algorithm>

namespace assay {

void RunResult::MarkNotMeasured(std::string_view why) {
  stage = Stage::kNotMeasured;
  judgement.verdict = Verdict::kNotMeasured;
  judgement.reason = Printable(why);
  handed.clear();
}

std::vector<Gates> Sandbox::BuildTogether(const std::vector<RunRequest>& requests, const GateCallback& /*unbuilt*/) {
  Gates gates;
  std::ranges::transform(requests, std::back_inserter(gates), &RunRequest::gate);
  return GroupByBuild(gates);
}

Strings NamesOf(const Gates& gates) {
  Strings names;
  std::ranges::transform(gates, std::back_inserter(names), &Gate::name);
  return names;
}

std::string BuildIdentity(const Gate& gate) {
  if (gate.build.empty()) {
    return "";
  }
  std::string identity = gate.build.Text();
  for (const auto& [name, value] : gate.env) {
    identity += fmt::format("{}{}={}", '\0', name, value);
  }
  return identity;
}

std::vector<Gates> GroupByBuild(const Gates& gates) {
  std::vector<Gates> groups;
  std::map<std::string, std::size_t> indices;
  for (const Gate* gate : gates) {
    const auto [index, is_new] = indices.try_emplace(BuildIdentity(*gate), groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    groups[index->second].push_back(gate);
  }
  return groups;
}

}  // namespace assay
