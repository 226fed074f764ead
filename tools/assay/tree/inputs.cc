#include "tools/assay/tree/inputs.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/tree/workspace.h"

namespace assay {
namespace {

// A submodule is one entry, so a pattern for anything inside it takes the whole.
bool Takes(const Globs& globs, const Entry& entry) {
  return globs.Matches(entry.path, entry.submodule()) || (entry.submodule() && globs.MayMatchInside(entry.path));
}

std::vector<Strings> DeclaredInputs(const Config& config) {
  std::vector<Strings> lists;
  for (const Gate& gate : config.gates) {
    lists.push_back(gate.inputs.value_or(Strings()));
  }
  return lists;
}

}  // namespace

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

InputIndex::InputIndex(const Config& config, const Tree& tree)
    : config_(config), tree_(tree), keys_(DeclaredInputs(config)) {
  for (const Entry& entry : tree) {
    if (entry.submodule()) {
      submodules_.push_back(&entry);
    }
    for (const PatternKeys::Key key : keys_.In(entry.path)) {
      entries_by_key_[key].push_back(&entry);
    }
  }
}

std::vector<const Entry*> InputIndex::Candidates(const std::optional<Strings>& patterns) const {
  std::vector<const Entry*> entries;
  const auto keys = patterns ? keys_.Of(*patterns) : std::nullopt;
  if (!keys) {
    std::ranges::transform(tree_, std::back_inserter(entries), [](const Entry& entry) { return &entry; });
    return entries;
  }
  entries = submodules_;  // A pattern may take one by a path inside it.
  for (const PatternKeys::Key key : *keys) {
    if (const auto found = entries_by_key_.find(key); found != entries_by_key_.end()) {
      entries.insert(entries.end(), found->second.begin(), found->second.end());
    }
  }
  std::ranges::stable_sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  return entries;
}

std::vector<const Entry*> InputIndex::Of(const Gate& gate) const {
  const Inputs inputs(config_, gate);
  std::vector<const Entry*> entries = Candidates(gate.inputs);
  std::erase_if(entries, [&](const Entry* entry) { return !inputs.Has(*entry); });
  return entries;
}

void InputIndex::CheckPatterns(const Gate& gate) const {
  for (const std::string& pattern : gate.inputs.value_or(Strings())) {
    const Globs globs({pattern});
    const auto is_taken = [&](const Entry* entry) { return Takes(globs, *entry); };
    if (!pattern.starts_with('!') && std::ranges::none_of(Candidates(Strings{pattern}), is_taken)) {
      throw Refused(fmt::format("{}:{}: the inputs pattern '{}' of gate '{}' matches no file that git would add",
                                config_.name, gate.inputs_line, Printable(pattern), gate.name));
    }
  }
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
    std::string listing;
    for (const Entry* entry : inputs_.Of(gate)) {
      AppendEntry(listing, *entry);
    }
    files = Sha256(listing);
  }
  return Sha256(fmt::format("assay digest 1\n{}\n{}\n", DefinitionHash(gate), files));
}

std::vector<const Gate*> ChangedSince(const Git& git, const std::string& revision, const Config& config,
                                      const Snapshot& snapshot, std::vector<const Gate*> gates) {
  const std::string commit = git.Commit(revision);
  const Config old_config = ConfigAt(git, commit).value_or(Config());
  const Tree old_tree = git.TreeOf(commit);
  Digests before(old_config, old_tree), after(config, snapshot.tree);
  std::erase_if(gates, [&](const Gate* gate) {
    const Gate* old = old_config.Find(gate->name);
    const Inputs inputs(config, *gate);
    const auto in_doubt = [&](const auto& problem) { return inputs.Has(problem.first); };
    return old != nullptr && before.Of(*old) == after.Of(*gate) && std::ranges::none_of(snapshot.problems, in_doubt);
  });
  return gates;
}

}  // namespace assay
