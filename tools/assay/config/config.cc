#include "tools/assay/config/config.h"

#include <algorithm>

namespace assay {

const Gate* Config::Find(std::string_view gate) const {
  const auto found = std::ranges::find(gates, gate, &Gate::name);
  return found == gates.end() ? nullptr : &*found;
}

Strings Config::GateNames() const {
  Strings names;
  for (const Gate& gate : gates) {
    names.push_back(gate.name);
  }
  return names;
}

const Gate& Config::GateNamed(std::string_view gate) const {
  if (const Gate* found = Find(gate)) {
    return *found;
  }
  const bool is_lane = std::ranges::find(lanes, gate, &Lane::name) != lanes.end();
  throw Refused(is_lane ? fmt::format("'{0}' is a lane, not a gate; on the command line, use --lane {0}", gate)
                        : Unknown("gate", gate, GateNames()));
}

const Lane& Config::LaneNamed(std::string_view lane) const {
  Strings names;
  for (const Lane& candidate : lanes) {
    if (candidate.name == lane) {
      return candidate;
    }
    names.push_back(candidate.name);
  }
  throw Refused(Unknown("lane", lane, names));
}

std::vector<const Gate*> Config::Select(const Strings& gate_names, const Strings& lane_names) const {
  Strings wanted;
  for (const std::string& gate : gate_names) {
    wanted.push_back(GateNamed(gate).name);
  }
  for (const std::string& lane : lane_names) {
    std::ranges::copy(LaneNamed(lane).gates, std::back_inserter(wanted));
  }
  std::vector<const Gate*> selected;
  for (const Gate& gate : gates) {
    if ((gate_names.empty() && lane_names.empty()) || Has(wanted, gate.name)) {
      selected.push_back(&gate);
    }
  }
  return selected;
}

Strings Config::Required() const {
  Strings required = GateNames();
  std::erase_if(required, [this](const std::string& gate) {
    const auto requires_it = [&](const Lane& lane) { return Has(*require, lane.name) && Has(lane.gates, gate); };
    return require && !Has(*require, gate) && std::ranges::none_of(lanes, requires_it);
  });
  return required;
}

std::string MutantSettings::LimitsText() const {
  return fmt::format("timeout_factor={} min_timeout={} memory={}", timeout_factor, min_timeout_s, memory);
}

Strings Config::TestPatterns() const {
  return mutants.tests.value_or(
      Strings{"test/", "tests/", "*_test.*", "*_tests.*", "*_unittest.*", "test_*", "test-*", "conftest.py"});
}

std::optional<int> ParseCompute(std::string_view text) {
  const std::optional<std::int64_t> major = ConsumeNumber(text);
  const std::optional<std::int64_t> minor = Consume(text, ".") ? ConsumeNumber(text) : 0;
  if (!major || !minor || *major < 1 || *major > 49 || *minor > 9 || !text.empty()) {
    return std::nullopt;
  }
  return static_cast<int>(*major * 10 + *minor);
}

}  // namespace assay
