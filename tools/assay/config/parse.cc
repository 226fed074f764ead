// Reads assay.toml into a Config.
#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/config/config.h"
#include "tools/assay/config/toml_table.h"
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

using Value = const TomlValue&;

constexpr std::size_t kMaxGates = 2000;

Command ReadCommand(Value value) {
  if (!value.is_list()) {
    return {value.String(), {}};
  }
  return {"", value.StringList()};
}

double ReadSeconds(Value value) {
  const double seconds = value.Number();
  if (!(seconds > 0 && seconds <= 1e7)) {
    value.Refuse(fmt::format("`{}` is in seconds, above 0 and at most 1e7", value.key()));
  }
  return seconds;
}

std::int64_t ReadSize(Value value) {
  const std::optional<std::int64_t> size = value.is_string() ? ParseSize(value.String()) : std::nullopt;
  if (!size) {
    value.Refuse(fmt::format("`{}` takes a size with its unit, such as \"20GiB\"", value.key()));
  }
  return *size;
}

int ReadCompute(Value value) {
  const std::optional<int> compute =
      ParseCompute(value.is_number() ? fmt::format("{}", value.Number()) : value.String());
  if (!compute) {
    value.Refuse(fmt::format("`{}` takes a compute capability, such as \"9.0\"", value.key()));
  }
  return *compute;
}

std::string ReadRegex(Value value) {
  const std::string pattern = value.String();
  value.Check([&] { const Regex compiled(pattern); });
  return pattern;
}

Strings ReadRegexes(Value value) {
  Strings patterns;
  for (Value item : value.Items()) {
    patterns.push_back(ReadRegex(item));
  }
  return patterns;
}

// A pattern that git would take and never match is a slip, and a silent one could leave an input out.
Strings ReadGlobs(Value value) {
  Strings patterns;
  for (Value item : value.Items()) {
    std::string pattern = item.String();
    if (const std::size_t start = pattern.starts_with('!') ? 1 : 0; pattern.compare(start, 2, "./") == 0) {
      pattern.erase(start, 1);
    }
    if (Trim(pattern, " !/").empty() || Contains("/" + pattern + "/", "/../")) {
      item.Refuse(fmt::format("'{}' in `{}` names nothing inside the repository", pattern, value.key()));
    }
    patterns.push_back(pattern);
  }
  return patterns;
}

std::string ReadRelativePath(Value value) {
  const std::string path(Trim(fs::path(value.String()).lexically_normal().string(), "/"));
  if (path.empty() || path == "." || value.String().starts_with('/') || (path + "/").starts_with("../")) {
    value.Refuse(fmt::format("`{}` takes a path inside the repository, relative to its root", value.key()));
  }
  return path;
}

std::string ReadSha256(Value value) {
  std::string hash = value.String();
  std::ranges::transform(hash, hash.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  if (hash.size() != 64 || hash.find_first_not_of("0123456789abcdef") != std::string::npos) {
    value.Refuse("`sha256` takes 64 hex digits");
  }
  return hash;
}

OutsideFile ReadOutsideFile(Value value) {
  if (!value.is_table()) {
    return {value.String(), ""};
  }
  OutsideFile file;
  value.Dispatch(
      {{"path", [&](Value v) { file.path = v.String(); }}, {"sha256", [&](Value v) { file.sha256 = ReadSha256(v); }}});
  if (file.path.empty()) {
    value.Refuse("an entry of `files` needs a `path`");
  }
  return file;
}

// Names become file names and words in commands.
void CheckName(Value table, std::string_view what) {
  const std::string& name = table.key();
  const auto allowed = [](char c) { return IsWordCharacter(c) || c == '-' || c == '.' || c == '+'; };
  if (name.empty() || name.size() > 100 || !IsWordCharacter(name.front()) || !std::ranges::all_of(name, allowed)) {
    table.Refuse(fmt::format("the {} name '{}' must be up to 100 letters, digits and _-.+, and not start with -.+",
                             what, Cut(name, 100)));
  }
}

// An unquoted dotted key, Suite.Test = "why", reaches here as a table in a table.
void ReadAllowances(Value table, const std::string& prefix, Rules& rules) {
  if (!table.is_table()) {
    table.Refuse("`allow_skip` gives each test a reason: { \"Suite.Test\" = \"why\" }");
  }
  for (Value entry : table.Members()) {
    if (entry.is_table()) {
      ReadAllowances(entry, prefix + entry.key() + ".", rules);
    } else if (Trim(rules.allow_skip[prefix + entry.key()] = entry.String()).empty()) {
      entry.Refuse(fmt::format("the allowance for {}{} needs a reason", prefix, entry.key()));
    }
  }
}

TomlValue::Handlers RuleKeys(Rules& rules) {
  return {{"runner",
           [&](Value v) {
             rules.runner = v.String();
             v.Check([&] { FindRunner(rules.runner); });
           }},
          {"pass_line", [&](Value v) { rules.pass_line = ReadRegex(v); }},
          {"skip_lines", [&](Value v) { rules.skip_lines = ReadRegexes(v); }},
          {"fail_lines", [&](Value v) { rules.fail_lines = ReadRegexes(v); }},
          {"allow_skip", [&](Value v) { ReadAllowances(v, "", rules); }},
          {"min_tests", [&](Value v) { rules.min_tests = v.Integer(0, 1'000'000'000); }},
          {"not_measured_exits", [&](Value v) {
             rules.not_measured_exits.emplace();
             for (Value code : v.Items()) {
               rules.not_measured_exits->push_back(static_cast<int>(code.Integer(1, 255)));
             }
           }}};
}

void CheckGate(Value table, const Gate& gate) {
  const auto refuse_if = [&](bool wrong, std::string_view what) {
    if (wrong) {
      table.Refuse(fmt::format("gate '{}' {}", gate.name, what));
    }
  };
  refuse_if(gate.command.empty(), "needs a `command`");
  refuse_if(gate.rules.runner.empty(), "needs a `runner`: " + RunnerNames());
  const Runner& runner = FindRunner(gate.rules.runner);
  refuse_if(!gate.rules.pass_line.empty() && !runner.reads_pass_line, "has a `pass_line`, which only `plain` reads");
  refuse_if(!gate.report.empty() && !runner.has_report, "has a `report`, which its runner lacks");
  const bool describes_card = gate.needs.min_compute > 0 || gate.needs.min_memory > 0 || !gate.require_on.empty();
  refuse_if(describes_card && gate.needs.gpus == 0, "describes a card but asks for none; add `gpus = 1`");
  refuse_if(!Lookup(gate.env, "CUDA_VISIBLE_DEVICES").empty(),
            "sets CUDA_VISIBLE_DEVICES, which would pass by the card locks; use `gpus`");
  refuse_if(gate.inputs == Strings(), "has empty `inputs`; leave the key out to use the whole tree");
}

Env ReadEnv(Value table) {
  Env env;
  for (Value variable : table.Members()) {
    if (variable.key().empty() || Contains(variable.key(), "=")) {
      variable.Refuse("not a variable's name");
    }
    env[variable.key()] = variable.is_number() ? fmt::format("{}", variable.Number()) : variable.String();
  }
  return env;
}

Gate ReadGate(Value table, Gate gate) {
  CheckName(table, "gate");
  gate.name = table.key();
  TomlValue::Handlers keys = {
      {"command", [&](Value v) { gate.command = ReadCommand(v); }},
      {"build", [&](Value v) { gate.build = ReadCommand(v); }},
      {"gpus", [&](Value v) { gate.needs.gpus = v.Integer(0, 64); }},
      {"min_compute", [&](Value v) { gate.needs.min_compute = ReadCompute(v); }},
      {"min_gpu_memory", [&](Value v) { gate.needs.min_memory = ReadSize(v); }},
      {"exclusive", [&](Value v) { gate.needs.exclusive = v.Bool(); }},
      {"require_on",
       [&](Value v) {
         for (Value item : v.Items()) {
           gate.require_on.push_back(fmt::format("{:.1f}", ReadCompute(item) / 10.0));
         }
       }},
      {"timeout", [&](Value v) { gate.timeout_s = ReadSeconds(v); }},
      {"build_timeout", [&](Value v) { gate.build_timeout_s = ReadSeconds(v); }},
      {"wait_timeout", [&](Value v) { gate.wait_timeout_s = v.Number() == 0 ? 0 : ReadSeconds(v); }},
      {"inputs",
       [&](Value v) {
         gate.inputs = ReadGlobs(v);
         gate.inputs_line = v.line();
       }},
      {"files", [&](Value v) { std::ranges::transform(v.Items(), std::back_inserter(gate.files), ReadOutsideFile); }},
      {"outputs", [&](Value v) { gate.outputs = ReadGlobs(v); }},
      {"report", [&](Value v) { gate.report = fs::path(v.String()).lexically_normal(); }},
      {"env", [&](Value v) { gate.env = ReadEnv(v); }},
      {"in_place", [&](Value v) { gate.in_place = v.Bool(); }},
      {"observe", [&](Value v) { gate.observe = v.Bool(); }},
      {"observe_build", [&](Value v) { gate.observe_build = v.Bool(); }},
  };
  keys.merge(RuleKeys(gate.rules));
  table.Dispatch(keys);
  CheckGate(table, gate);
  for (Value member : table.Members()) {
    gate.written[member.key()] = member.Canonical();
  }
  return gate;
}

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

void ReadLane(Value table, Config& config) {
  CheckName(table, "lane");
  Lane lane{table.key()};
  table.Dispatch({{"max_age", [&](Value v) { lane.max_age_s = ReadAge(v); }},
                  {"probes", [&](Value v) { lane.probes = ReadProbes(v); }},
                  {"gates", [&](Value v) {
                     for (Value item : v.Items()) {
                       lane.gates.push_back(item.String());
                       item.Check([&] { config.GateNamed(lane.gates.back()); });
                     }
                   }}});
  config.lanes.push_back(std::move(lane));
}

Strings ReadRequired(Value value, const Config& config) {
  Strings names = config.GateNames();
  std::ranges::transform(config.lanes, std::back_inserter(names), &Lane::name);
  const NameSet known(names.begin(), names.end());
  for (Value item : value.Items()) {
    if (!known.contains(item.String())) {
      item.Refuse(Unknown("gate or lane", item.String(), names));
    }
  }
  return value.StringList();
}

void ReadEvidence(Value table, Config& config) {
  table.Dispatch({{"ignore", [&](Value v) { config.ignore = ReadGlobs(v); }},
                  {"require_mutants", [&](Value v) { config.require_mutants = v.Bool(); }},
                  {"signers", [&](Value v) { config.trust.signers = ReadRelativePath(v); }},
                  {"require_signature", [&](Value v) { config.trust.require_signature = v.Bool(); }},
                  {"quorum", [&](Value v) { config.trust.quorum = v.Integer(0, 100); }},
                  {"require", [&](Value v) { config.require = ReadRequired(v, config); }}});
  if (config.trust.signers.empty() && (config.trust.require_signature || config.trust.quorum > 0)) {
    table.Refuse("`require_signature` and `quorum` need `signers`, the path of an allowed-signers file");
  }
}

void ReadMutants(Value table, MutantSettings& mutants) {
  table.Dispatch(
      {{"dir", [&](Value v) { mutants.dir = ReadRelativePath(v); }},
       {"tests", [&](Value v) { mutants.tests = ReadGlobs(v); }},
       {"sources", [&](Value v) { mutants.sources = ReadGlobs(v); }},
       {"compile_commands", [&](Value v) { mutants.compile_commands = v.String(); }},
       {"share",
        [&](Value v) { std::ranges::transform(v.Items(), std::back_inserter(mutants.share), ReadRelativePath); }},
       {"timeout_factor",
        [&](Value v) {
          mutants.timeout_factor = v.Number();
          if (!(v.Number() >= 2 && v.Number() <= 1000)) {
            v.Refuse("`timeout_factor` is from 2 to 1000");
          }
        }},
       {"min_timeout", [&](Value v) { mutants.min_timeout_s = ReadSeconds(v); }},
       {"memory", [&](Value v) { mutants.memory = ReadSize(v); }}});
}

}  // namespace

Config ParseConfig(std::string_view text, const std::string& name) {
  const TomlValue file = TomlValue::Parse(text, name);
  std::map<std::string, TomlValue> sections;
  TomlValue::Handlers keys;
  for (const char* key : {"version", "build", "gate", "lane", "evidence", "mutants", "audit"}) {
    keys[key] = [&](Value v) { sections.emplace(v.key(), v); };
  }
  for (Value member : file.Members()) {  // First, since a newer file may well have keys that are unknown here.
    if (member.key() == "version" && member.Integer(1, INT32_MAX) > 1) {
      member.Refuse(fmt::format("version {} is newer than this assay reads (1); upgrade assay", member.Canonical()));
    }
  }
  file.Dispatch(keys);
  const auto section = [&](const char* key, const std::function<void(Value)>& read) {
    if (sections.contains(key)) {
      read(sections.at(key));
    }
  };

  Config config;
  config.name = name;
  Gate defaults;
  section("build", [&](Value build) {
    build.Dispatch({{"command",
                     [&](Value v) {
                       defaults.build = ReadCommand(v);
                       defaults.written["build"] = v.Canonical();
                     }},
                    {"timeout", [&](Value v) { defaults.build_timeout_s = ReadSeconds(v); }}});
  });
  section("gate", [&](Value gates) {
    if (gates.Members().size() > kMaxGates) {
      gates.Refuse(fmt::format("a config may have at most {} gates", kMaxGates));
    }
    std::vector<Gate> all;
    for (Value gate : gates.Members()) {
      all.push_back(ReadGate(gate, defaults));
    }
    config.SetGates(std::move(all));
  });
  section("lane", [&](Value lanes) {
    for (Value lane : lanes.Members()) {
      ReadLane(lane, config);
    }
  });
  section("evidence", [&](Value table) { ReadEvidence(table, config); });
  section("mutants", [&](Value table) { ReadMutants(table, config.mutants); });
  section("audit", [&](Value table) {
    table.Dispatch({{"budgets", [&](Value v) { config.audit.budgets = ReadGlobs(v); }},
                    {"ratchets", [&](Value v) { config.audit.ratchets = ReadGlobs(v); }},
                    {"ci", [&](Value v) { config.audit.ci = ReadGlobs(v); }}});
  });
  return config;
}

}  // namespace assay
