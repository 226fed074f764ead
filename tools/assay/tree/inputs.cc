#include "tools/assay/tree/inputs.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/hash.h"
#include "tools/assay/tree/workspace.h"

namespace assay {
namespace {

// A submodule is one entry, so a pattern for anything inside it takes the whole.
bool Takes(const Globs& globs, const Entry& entry) {
  return globs.Matches(entry.path, entry.submodule()) || (entry.submodule() && globs.MayMatchInside(entry.path));
}

}  // namespace

Outputs::Outputs(const Config& config) {
  std::set<Strings> lists;
  for (const Gate& gate : config.gates) {
    if (!gate.outputs.empty()) {
      lists.insert(gate.outputs);
    }
    if (!gate.report.empty() && !gate.report.starts_with('/')) {
      lists.insert({"/" + gate.report});
    }
  }
  for (const Strings& list : lists) {
    lists_.emplace_back(list);
  }
}

bool Outputs::Has(std::string_view path) const {
  return std::ranges::any_of(lists_, [path](const Globs& list) { return list.Matches(path); });
}

Inputs::Inputs(const Config& config, const Gate& gate)
    : ignore_(config.ignore), tests_(config.TestPatterns()), outputs_(config) {
  if (gate.inputs) {
    declared_.emplace(*gate.inputs);
  }
}

bool Inputs::Has(const Entry& entry) const {
  if (declared_) {
    return Takes(*declared_, entry) && !outputs_.Has(entry.path);
  }
  const bool ignored = entry.submodule() ? ignore_.MatchesAllInside(entry.path) : ignore_.Matches(entry.path);
  return (!ignored || tests_.Matches(entry.path, entry.submodule())) && !outputs_.Has(entry.path);
}

bool Inputs::MayHaveInside(std::string_view folder) const {
  return folder.empty() || Has({std::string(folder), kModeSubmodule});
}

Strings Inputs::Among(const Tree& entries) const {
  Strings paths;
  for (const Entry& entry : entries) {
    if (Has(entry)) {
      paths.push_back(entry.path);
    }
  }
  return paths;
}

std::string DefinitionHash(const Gate& gate) {
  Hasher hasher;
  hasher.Add(gate.name + '\0');
  for (const auto& [key, value] : gate.written) {
    hasher.Add(key + "=" + value + '\0');
  }
  return hasher.Hex();
}

std::string Digests::Of(const Gate& gate) {
  std::string& files = by_patterns_[gate.inputs];
  if (files.empty()) {
    const Inputs inputs(config_, gate);
    std::string listing;
    for (const Entry& entry : tree_) {
      if (inputs.Has(entry)) {
        AppendEntry(listing, entry);
      }
    }
    files = Sha256(listing);
  }
  return Sha256(fmt::format("assay digest 1\n{}\n{}\n", DefinitionHash(gate), files));
}

void CheckInputPatterns(const Config& config, const Gate& gate, const Tree& tree) {
  for (const std::string& pattern : gate.inputs.value_or(Strings())) {
    const Globs globs({pattern});
    const auto matches = [&](const Entry& entry) { return Takes(globs, entry); };
    if (pattern.starts_with('!') || std::ranges::any_of(tree, matches)) {
      continue;
    }
    throw Refused(fmt::format("{}:{}: the inputs pattern '{}' of gate '{}' matches no file that git would add",
                              config.name, gate.inputs_line, Printable(pattern), gate.name));
  }
}

std::vector<const Gate*> ChangedSince(const Git& git, const std::string& revision, const Config& config,
                                      const Snapshot& snapshot, std::vector<const Gate*> gates) {
  const std::string commit = git.Commit(revision);
  const Config old_config = ConfigAt(git, commit).value_or(Config());
  const Tree old_tree = git.TreeOf(commit);
  Digests before(old_config, old_tree), after(config, snapshot.tree);
  std::erase_if(gates, [&](const Gate* gate) {
    const Gate* old = old_config.Find(gate->name);
    const auto in_doubt = [&](const auto& problem) { return Inputs(config, *gate).Has(problem.first); };
    return old != nullptr && before.Of(*old) == after.Of(*gate) && std::ranges::none_of(snapshot.problems, in_doubt);
  });
  return gates;
}

}  // namespace assay
