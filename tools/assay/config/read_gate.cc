#include "tools/assay/config/read_gate.h"

#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/config/values.h"
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

using Value = const TomlValue&;

// These say where a gate comes from and where it is listed, so no digest covers them.
const Strings kKeysOutsideDefinition = {"extends", "matrix", "lanes"};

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

std::string ReadSha256(Value value) {
  std::string hash = value.String();
  std::ranges::transform(hash, hash.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  if (!Regex(R"(^[0-9a-f]{64}\z)").Search(hash)) {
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

std::string ReadWords(Value value) {
  if (Trim(value.String()).empty()) {
    value.Refuse(fmt::format("`{}` takes a text that is not empty", value.key()));
  }
  return value.String();
}

Strings ReadComputes(Value value) {
  Strings computes;
  for (Value item : value.Items()) {
    computes.push_back(fmt::format("{:.1f}", ReadCompute(item) / 10.0));
  }
  return computes;
}

// An unquoted dotted key, Suite.Test = "why", reaches here as a table in a table.
void ReadAllowancesByName(Value table, const std::string& prefix, std::vector<Allowance>& allowances) {
  for (Value entry : table.Members()) {
    const std::string test = prefix + entry.key();
    if (entry.is_table()) {
      ReadAllowancesByName(entry, test + ".", allowances);
    } else if (Trim(entry.String()).empty()) {
      entry.Refuse(fmt::format("the allowance for {} needs a reason", test));
    } else if (!test.empty()) {
      allowances.push_back({.test = test, .why = entry.String()});
    }
  }
}

Allowance ReadAllowance(Value table) {
  if (!table.is_table()) {
    table.Refuse(R"(`allow_skip` says why each test may skip: { "Suite.Test" = "why" }, or a list such as )"
                 R"([{ reason = "needs Hopper", on = ["8.6"], why = "no FP8 there" }])");
  }
  Allowance allowance;
  table.Dispatch({{"test", [&](Value v) { allowance.test = ReadWords(v); }},
                  {"reason", [&](Value v) { allowance.reason = ReadWords(v); }},
                  {"on", [&](Value v) { allowance.on = ReadComputes(v); }},
                  {"why", [&](Value v) { allowance.why = ReadWords(v); }}});
  if (allowance.why.empty() || (allowance.test + allowance.reason).empty()) {
    table.Refuse("an entry of `allow_skip` needs `why`, and `test` or `reason`");
  }
  if (allowance.on.empty() && std::ranges::count(table.Members(), "on", &TomlValue::key) > 0) {
    table.Refuse("an entry of `allow_skip` has an empty `on`; leave the key out to mean every card");
  }
  return allowance;
}

std::vector<Allowance> ReadAllowances(Value value) {
  std::vector<Allowance> allowances;
  if (value.is_table()) {
    ReadAllowancesByName(value, "", allowances);
  } else {
    std::ranges::transform(value.Items(), std::back_inserter(allowances), ReadAllowance);
  }
  return allowances;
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
          {"allow_skip", [&](Value v) { rules.allow_skip = ReadAllowances(v); }},
          {"require_tests",
           [&](Value v) { std::ranges::transform(v.Items(), std::back_inserter(rules.require_tests), ReadWords); }},
          {"select", [&](Value v) { rules.select = ReadWords(v); }},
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
  refuse_if(!gate.rules.select.empty() && !runner.reads_pass_line, "has a `select`, which only `plain` reads");
  refuse_if(!gate.rules.select.empty() && !Contains(gate.rules.select, "{test"),
            "has a `select` without {tests} or {test}");
  refuse_if(!gate.report.empty() && !runner.has_report, "has a `report`, which its runner lacks");
  const bool describes_card = gate.needs.min_compute > 0 || gate.needs.min_memory > 0 || !gate.require_on.empty();
  refuse_if(describes_card && gate.needs.gpus == 0, "describes a card but asks for none; add `gpus = 1`");
  refuse_if(gate.strict && gate.needs.gpus == 0, "is `strict` but asks for no card; add `gpus = 1`");
  refuse_if(gate.strict && !gate.watch, "is `strict`, which needs the watching that its `watch = false` turns off");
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

TomlValue::Handlers GateKeys(Gate& gate) {
  TomlValue::Handlers keys = {
      {"command", [&](Value v) { gate.command = ReadCommand(v); }},
      {"build", [&](Value v) { gate.build = ReadCommand(v); }},
      {"gpus", [&](Value v) { gate.needs.gpus = v.Integer(0, 64); }},
      {"min_compute", [&](Value v) { gate.needs.min_compute = ReadCompute(v); }},
      {"min_gpu_memory", [&](Value v) { gate.needs.min_memory = ReadSize(v); }},
      {"exclusive", [&](Value v) { gate.needs.exclusive = v.Bool(); }},
      {"require_on", [&](Value v) { gate.require_on = ReadComputes(v); }},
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
      {"watch", [&](Value v) { gate.watch = v.Bool(); }},
      {"own_kernels", [&](Value v) { gate.own_kernels = v.Bool(); }},
      {"strict", [&](Value v) { gate.strict = v.Bool(); }},
  };
  keys.merge(RuleKeys(gate.rules));
  for (const std::string& key : kKeysOutsideDefinition) {
    keys[key] = [](Value) {};
  }
  return keys;
}

}  // namespace

Gate ReadGate(const TomlValue& table, Gate gate) {
  gate.name = table.key();
  table.Dispatch(GateKeys(gate));
  CheckGate(table, gate);
  for (Value member : table.Members()) {
    if (!Has(kKeysOutsideDefinition, member.key())) {
      gate.written[member.key()] = member.Canonical();
    }
  }
  return gate;
}

void CheckGateKeys(const TomlValue& table) {
  Gate unused;
  TomlValue::Handlers keys = GateKeys(unused);
  for (auto& key : keys) {
    key.second = [](Value) {};
  }
  table.Dispatch(keys);
}

}  // namespace assay
