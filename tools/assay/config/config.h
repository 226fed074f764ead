// assay.toml, checked and typed. docs/config.md describes each key.
#pragma once

#include "tools/assay/base/command.h"
#include "tools/assay/base/pattern_index.h"
#include "tools/assay/runners/rules.h"

namespace assay {

inline constexpr const char* kConfigName = "assay.toml";
inline constexpr std::size_t kMaxConfigBytes = kMiB;

struct CardNeeds {
  std::optional<std::int64_t> gpus = 0;  // Unset for a command with no config, which sees the cards as its caller does.
  int min_compute = 0;                   // 9.0 is 90.
  std::int64_t min_memory = 0;
  bool exclusive = false;
};

struct OutsideFile {
  std::string path;
  std::string sha256;
};

struct Gate {
  std::string name;
  Command command;
  Command build;  // Its own, or else the one in [build].
  Rules rules;
  CardNeeds needs;
  Strings require_on;  // Compute capabilities, each of which needs evidence of its own.
  double timeout_s = 1800;
  double build_timeout_s = 3600;
  double wait_timeout_s = 600;
  std::optional<Strings> inputs;
  int inputs_line = 0;
  std::vector<OutsideFile> files;
  Strings outputs;
  std::string report;
  Env env;
  bool in_place = false;  // It is built in the user's tree, and not in a copy.
  bool observe = true, observe_build = true;
  // These three matter only to a gate that holds a card.
  bool watch = true;        // The card library is loaded into its processes, and a pass needs some use of the card.
  bool own_kernels = true;  // A pass needs a launch of one of the tree's kernels, if the tree has any.
  bool strict = false;

  // Each key as it was written, in a form that ignores layout, order and comments; `build` is the effective one. Keys
  // that were not written are absent, so a release that adds a key changes no digest.
  std::map<std::string, std::string> written;
};

struct Lane {
  std::string name;
  Strings gates;
  std::optional<double> max_age_s;  // How old its last real measurement may be.
  Strings probes;                   // Each is what would follow `assay probe` in a shell.
  Strings hosts;                    // Where its gates and probes run when the command line names no host.
};

struct MutantSettings {
  std::string dir = "mutants";
  std::optional<Strings> tests;
  Strings sources;
  std::string compile_commands;
  Strings share;  // Ignored paths that scratch copies link to.
  double timeout_factor = 5;
  double min_timeout_s = 10;
  std::int64_t memory = 0;  // 0 derives the cap from the baseline.

  // A timeout holds only under the same.
  std::string LimitsText() const;
};

struct AuditSettings {
  Strings budgets, ratchets, ci;
};

struct TrustSettings {
  std::string signers;  // The path of an allowed-signers file.
  bool require_signature = false;
  std::int64_t quorum = 0;
};

struct Config {
  std::string name = kConfigName;  // For messages.
  std::string text;                // As it was read, for other hosts.
  std::vector<Gate> gates;         // In the file's order.
  std::vector<Lane> lanes;
  Strings ignore;
  std::optional<Strings> require;
  bool require_mutants = false;
  TrustSettings trust;
  MutantSettings mutants;
  AuditSettings audit;

  // SetGates derives these two from `gates`, so that no question about one gate has to read all the others.
  std::map<std::string, std::size_t, std::less<>> gate_places;
  GlobLists outputs;  // The reports and outputs that any gate declares. They are inputs of none.

  void SetGates(std::vector<Gate> all);

  const Gate* Find(std::string_view gate) const;
  Strings GateNames() const;

  // These throw Refused with the nearest name.
  const Gate& GateNamed(std::string_view gate) const;
  const Lane& LaneNamed(std::string_view lane) const;

  // The named gates and those of the named lanes, in the file's order. All of them when nothing is named.
  std::vector<const Gate*> Select(const Strings& gate_names, const Strings& lane_names) const;

  Strings Required() const;

  // [mutants] tests, or the usual names of test files.
  Strings TestPatterns() const;
};

// Throws Refused as "NAME:LINE: cause".
Config ParseConfig(std::string_view text, const std::string& name = kConfigName);

// "9.0" as 90.
std::optional<int> ParseCompute(std::string_view text);

}  // namespace assay
