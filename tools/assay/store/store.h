// Results, logs and trees in the state folder. Each result is one file, written atomically and never changed.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/base/files.h"
#include "tools/assay/tree/tree.h"

namespace assay {

struct GateRun {
  records::GateResult result;
  Strings handed;
};

class Store {
 public:
  explicit Store(fs::path state) : state_(std::move(state)) {}

  void Add(const GateRun& run) const;

  // The digest of the gate's latest result among `digests`, or among all when that is empty.
  std::optional<std::string> LatestDigest(const std::string& gate, const Strings& digests = {}) const;

  // Oldest first.
  std::vector<GateRun> Runs(const std::string& gate, const std::string& digest) const;

  // A path for the next log of this name. All but the latest few are removed.
  fs::path NextLog(const std::string& name) const;

  // Returns the tree's id. Only the latest trees are kept.
  std::string AddTree(const Tree& tree) const;
  std::optional<Tree> FindTree(const std::string& id) const;

  // A result that measured nothing does not replace one that did.
  void Add(const records::MutantResult& result) const;
  std::optional<records::MutantResult> FindMutant(const std::string& digest, const std::string& mutant,
                                                  const std::string& patch) const;

  void Add(const records::FailFirst& result) const;
  std::optional<records::FailFirst> FindFailFirst(const std::string& digest) const;

  // The records of each probe's latest run on a tree.
  void AddProbe(const std::string& tree, const std::string& name, const std::string& records) const;
  Strings Probes(const std::string& tree) const;

 private:
  fs::path MutantFile(const std::string& digest, const std::string& mutant, const std::string& patch) const;

  fs::path state_;
};

}  // namespace assay
