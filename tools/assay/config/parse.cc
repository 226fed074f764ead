// Reads assay.toml into a Config.
#include <algorithm>

#include "tools/assay/config/config.h"
#include "tools/assay/config/expand.h"
#include "tools/assay/config/read_gate.h"
#include "tools/assay/config/read_lanes.h"
#include "tools/assay/config/values.h"

namespace assay {
namespace {

using Value = const TomlValue&;

std::string ReadRelativePath(Value value) {
  const std::string path(Trim(fs::path(value.String()).lexically_normal().string(), "/"));
  if (path.empty() || path == "." || value.String().starts_with('/') || (path + "/").starts_with("../")) {
    value.Refuse(fmt::format("`{}` takes a path inside the repository, relative to its root", value.key()));
  }
  return path;
}

void ReadEvidence(Value table, Expansion& expansion, Config& config) {
  table.Dispatch({{"ignore", [&](Value v) { config.ignore = ReadGlobs(expansion.Patterns(v)); }},
                  {"require_mutants", [&](Value v) { config.require_mutants = v.Bool(); }},
                  {"signers", [&](Value v) { config.trust.signers = ReadRelativePath(v); }},
                  {"require_signature", [&](Value v) { config.trust.require_signature = v.Bool(); }},
                  {"quorum", [&](Value v) { config.trust.quorum = v.Integer(0, 100); }},
                  {"require", [&](Value v) { config.require = ReadRequired(v, config); }}});
  if (config.trust.signers.empty() && (config.trust.require_signature || config.trust.quorum > 0)) {
    table.Refuse("`require_signature` and `quorum` need `signers`, the path of an allowed-signers file");
  }
}

void ReadMutants(Value table, Expansion& expansion, MutantSettings& mutants) {
  table.Dispatch(
      {{"dir", [&](Value v) { mutants.dir = ReadRelativePath(v); }},
       {"tests", [&](Value v) { mutants.tests = ReadGlobs(expansion.Patterns(v)); }},
       {"sources", [&](Value v) { mutants.sources = ReadGlobs(expansion.Patterns(v)); }},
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

void ReadAudit(Value table, Expansion& expansion, AuditSettings& audit) {
  table.Dispatch({{"budgets", [&](Value v) { audit.budgets = ReadGlobs(expansion.Patterns(v)); }},
                  {"ratchets", [&](Value v) { audit.ratchets = ReadGlobs(expansion.Patterns(v)); }},
                  {"ci", [&](Value v) { audit.ci = ReadGlobs(expansion.Patterns(v)); }}});
}

// The version comes first, since a newer file may well have keys that are unknown here.
void CheckVersionAndKeys(Value file) {
  if (const std::optional<TomlValue> version = file.Find("version"); version && version->Integer(1, INT32_MAX) > 1) {
    version->Refuse(fmt::format("version {} is newer than this assay reads (1); upgrade assay", version->Canonical()));
  }
  TomlValue::Handlers keys;
  for (const char* key :
       {"version", "build", "inputs", "defaults", "template", "gate", "lane", "evidence", "mutants", "audit"}) {
    keys[key] = [](Value) {};
  }
  file.Dispatch(keys);
  CheckGateKeys(file.TableOf("defaults"));
  std::ranges::for_each(file.TableOf("template").Members(), CheckGateKeys);
}

// The command is only checked, since it reaches each gate as an inherited `build`.
Gate ReadBuild(Value table) {
  Gate common;
  table.Dispatch({{"command", ReadCommand}, {"timeout", [&](Value v) { common.build_timeout_s = ReadSeconds(v); }}});
  return common;
}

}  // namespace

Config ParseConfig(std::string_view text, const std::string& name) {
  const TomlValue file = TomlValue::Parse(text, name);
  CheckVersionAndKeys(file);
  const Gate common = ReadBuild(file.TableOf("build"));
  Expansion expansion(file);
  const std::vector<TomlValue> gate_tables = expansion.Gates();
  std::vector<Gate> gates;
  for (Value table : gate_tables) {
    gates.push_back(ReadGate(table, common));
  }

  Config config;
  config.name = name;
  config.text = text;
  config.SetGates(std::move(gates));
  config.lanes = ReadLanes(file.TableOf("lane").Members(), gate_tables, config);
  ReadEvidence(file.TableOf("evidence"), expansion, config);
  ReadMutants(file.TableOf("mutants"), expansion, config.mutants);
  ReadAudit(file.TableOf("audit"), expansion, config.audit);
  return config;
}

}  // namespace assay
