// Which files a gate's result depends on, and the digest that binds the result to them.
#pragma once

#include "tools/assay/base/glob.h"
#include "tools/assay/config/config.h"
#include "tools/assay/tree/git.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

// The reports and outputs that any gate declares. They are inputs of none.
class Outputs {
 public:
  explicit Outputs(const Config& config) : lists_(config.outputs) {}
  bool Has(std::string_view path) const { return lists_.AnyMatches(path); }

 private:
  GlobLists lists_;
};

class Inputs {
 public:
  Inputs(const Config& config, const Gate& gate);

  bool Has(const Entry& entry) const;

  // For a folder whose files are not known. It errs towards yes.
  bool MayHaveInside(std::string_view folder) const;

  // The paths of those entries that are inputs.
  Strings Among(const Tree& entries) const;

 private:
  std::optional<Globs> declared_;
  Globs ignore_, tests_;
  Outputs outputs_;
};

// Each gate's inputs in one tree. One pass sorts the entries by the patterns that might take them, so a narrowed gate
// then costs what its own inputs do. Threads may share it. The config and the tree must outlive it.
class InputIndex {
 public:
  InputIndex(const Config& config, const Tree& tree);

  // In the tree's order.
  std::vector<const Entry*> Of(const Gate& gate) const;

  // Refuses an `inputs` pattern that matches no file: it is a slip, and the gate would never go stale.
  void CheckPatterns(const Gate& gate) const;

 private:
  std::vector<const Entry*> Candidates(const std::optional<Strings>& patterns) const;

  const Config& config_;
  const Tree& tree_;
  PatternKeys keys_;
  std::map<PatternKeys::Key, std::vector<const Entry*>> entries_by_key_;
  std::vector<const Entry*> submodules_;
};

std::string DefinitionHash(const Gate& gate);

// Digests of one tree. Gates with the same patterns share the hash of their files.
class Digests {
 public:
  Digests(const Config& config, const Tree& tree) : inputs_(config, tree) {}
  std::string Of(const Gate& gate);
  const InputIndex& inputs() const { return inputs_; }

 private:
  InputIndex inputs_;
  std::map<std::optional<Strings>, std::string> by_patterns_;
};

// The gates whose definition or inputs are not those of a commit, or cannot be told to be.
std::vector<const Gate*> ChangedSince(const Git& git, const std::string& revision, const Config& config,
                                      const Snapshot& snapshot, std::vector<const Gate*> gates);

}  // namespace assay
