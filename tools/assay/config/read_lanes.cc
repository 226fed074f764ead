#include "tools/assay/config/read_lanes.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/config/host_name.h"
#include "tools/assay/config/values.h"

namespace assay {
namespace {

using Value = const TomlValue&;

// Each one is tried against every name.
constexpr int kMaxGlobs = 1000;

double ReadAge(Value value) {
  const std::string text = value.is_string() ? value.String() : "";
  std::string_view rest = Trim(text);
  const std::optional<std::int64_t> count = ConsumeNumber(rest);
  const std::string_view unit = Trim(rest);
  const bool hours = Has({"h", "hour", "hours"}, unit);
  const bool days = Has({"d", "day", "days"}, unit);
  if (count.value_or(0) < 1 || !(hours || days)) {
    value.Refuse(fmt::format(R"(`{}` takes whole hours or days, such as "36h" or "3d")", value.key()));
  }
  return static_cast<double>(*count) * (hours ? 3600 : 86400);
}

Strings ReadProbes(Value value) {
  Strings probes;
  for (Value item : value.Items()) {
    const std::string probe(Trim(item.String()));
    if (probe.empty() || !IsWordCharacter(probe.front()) || Printable(probe) != probe) {
      item.Refuse(R"(a probe is its name and flags on one line, such as "h2d --arm pinned")");
    }
    if (Has(probes, probe)) {
      item.Refuse(fmt::format("the probe '{}' is listed twice", probe));
    }
    probes.push_back(probe);
  }
  return probes;
}

Strings ReadHosts(Value value) {
  Strings hosts;
  for (Value item : value.Items()) {
    if (!IsHostName(hosts.emplace_back(item.String()))) {
      item.Refuse(kWhatAHostIs);
    }
  }
  return hosts;
}

// Reads lists whose items are names or globs.
class NameReader {
 public:
  NameReader(std::string what, Strings names)
      : what_(std::move(what)), names_(std::move(names)), known_(names_.begin(), names_.end()) {}

  // In the list's order, and each once.
  Strings Read(Value list) {
    Strings names;
    NameSet seen;
    for (Value item : list.Items()) {
      std::ranges::copy_if(NamedBy(item), std::back_inserter(names),
                           [&](const std::string& name) { return seen.insert(name).second; });
    }
    return names;
  }

 private:
  Strings NamedBy(Value item) {
    const std::string text = item.String();
    if (known_.contains(text)) {
      return {text};
    }
    if (!IsNameGlob(text)) {
      item.Refuse(Unknown(what_, text, names_));
    }
    if (++globs_ > kMaxGlobs) {
      item.Refuse(fmt::format("the lists in `{}` may have at most {} globs in all", item.key(), kMaxGlobs));
    }
    Strings matches;
    std::ranges::copy_if(names_, std::back_inserter(matches),
                         [&](const std::string& name) { return MatchName(text, name); });
    if (matches.empty()) {
      item.Refuse(fmt::format("'{}' matches no {}", text, what_));
    }
    return matches;
  }

  const std::string what_;
  const Strings names_;
  const NameSet known_;
  int globs_ = 0;
};

Lane ReadLane(Value table, NameReader& gates) {
  CheckName(table, table.key(), "lane");
  Lane lane{table.key()};
  table.Dispatch({{"max_age", [&](Value v) { lane.max_age_s = ReadAge(v); }},
                  {"probes", [&](Value v) { lane.probes = ReadProbes(v); }},
                  {"hosts", [&](Value v) { lane.hosts = ReadHosts(v); }},
                  {"gates", [&](Value v) { lane.gates = gates.Read(v); }}});
  return lane;
}

void AddGatesThatNameLanes(const std::vector<TomlValue>& gate_tables, std::vector<Lane>& lanes) {
  std::map<std::string, std::size_t> places;
  std::vector<NameSet> members;
  for (const Lane& lane : lanes) {
    places[lane.name] = members.size();
    members.emplace_back(lane.gates.begin(), lane.gates.end());
  }
  for (Value gate : gate_tables) {
    for (Value item : gate.ItemsOf("lanes")) {
      CheckName(item, item.String(), "lane");
      const auto [place, is_new] = places.try_emplace(item.String(), lanes.size());
      if (is_new) {
        lanes.push_back({item.String()});
        members.emplace_back();
      }
      if (members[place->second].insert(gate.key()).second) {
        lanes[place->second].gates.push_back(gate.key());
      }
    }
  }
}

}  // namespace

std::vector<Lane> ReadLanes(const std::vector<TomlValue>& lane_tables, const std::vector<TomlValue>& gate_tables,
                            const Config& config) {
  NameReader gates("gate", config.GateNames());
  std::vector<Lane> lanes;
  for (Value table : lane_tables) {
    lanes.push_back(ReadLane(table, gates));
  }
  AddGatesThatNameLanes(gate_tables, lanes);
  return lanes;
}

Strings ReadRequired(const TomlValue& list, const Config& config) {
  Strings names = config.GateNames();
  std::ranges::transform(config.lanes, std::back_inserter(names), &Lane::name);
  return NameReader("gate or lane", std::move(names)).Read(list);
}

}  // namespace assay
