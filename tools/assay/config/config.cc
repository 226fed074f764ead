#include "tools/assay/config/config.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/config/values.h"

namespace assay {
namespace {

std::set<const Gate*> GatesMatching(const std::vector<Gate>& gates, const std::string& glob) {
  std::set<const Gate*> matches;
  for (const Gate& gate : gates) {
    if (MatchName(glob, gate.name)) {
      matches.insert(&gate);
    }
  }
  if (matches.empty()) {
    throw Refused(fmt::format("'{}' matches no gate", Printable(glob)));
  }
  return matches;
}

}  // namespace

void Config::SetGates(std::vector<Gate> all) {
  gates = std::move(all);
  gate_places.clear();
  std::vector<Strings> lists;
  for (const Gate& gate : gates) {
    gate_places.emplace(gate.name, gate_places.size());
    lists.push_back(gate.outputs);
    if (!gate.report.empty() && !gate.report.starts_with('/')) {
      lists.push_back({"/" + gate.report});
    }
  }
  outputs = GlobLists(lists);
}

const Gate* Config::Find(std::string_view gate) const {
  const auto found = gate_places.find(gate);
  return found == gate_places.end() ? nullptr : &gates.at(found->second);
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
  if (const auto found = std::ranges::find(lanes, lane, &Lane::name); found != lanes.end()) {
    return *found;
  }
  Strings names;
  std::ranges::transform(lanes, std::back_inserter(names), &Lane::name);
  throw Refused(Unknown("lane", lane, names));
}

std::vector<const Gate*> Config::Select(const Strings& gate_names, const Strings& lane_names) const {
  Strings wanted = gate_names.empty() && lane_names.empty() ? GateNames() : gate_names;
  std::set<const Gate*> selected;  // The order of their addresses is the file's.
  for (const std::string& lane : lane_names) {
    std::ranges::copy(LaneNamed(lane).gates, std::back_inserter(wanted));
  }
  for (const std::string& gate : wanted) {
    if (IsNameGlob(gate)) {
      selected.merge(GatesMatching(gates, gate));
    } else {
      selected.insert(&GateNamed(gate));
    }
  }
  return {selected.begin(), selected.end()};
}

Strings Config::Required() const {
  Strings required = GateNames();
  if (!require) {
    return required;
  }
  const NameSet named(require->begin(), require->end());
  NameSet wanted = named;
  for (const Lane& lane : lanes) {
    if (named.contains(lane.name)) {
      wanted.insert(lane.gates.begin(), lane.gates.end());
    }
  }
  std::erase_if(required, [&](const std::string& gate) { return !wanted.contains(gate); });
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
