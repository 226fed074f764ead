// The results of this checkout: of gates, mutants, proofs and probes.
//
// All of them lie on shelves (shelf.h), and this class says which result speaks for some content. The rule is the same
// for each kind: the one written last counts, a result that measured nothing replaces none that did, and a run that was
// lost takes the earlier passes with it, since it may have failed.
#pragma once

#include "records/generated_kinds.h"
#include "records/harness_kinds.h"
#include "tools/assay/store/run_key.h"
#include "tools/assay/store/shelf.h"
#include "tools/assay/store/test_records.h"
#include "tools/assay/tree/tree.h"

namespace assay {

struct GateRun {
  records::GateResult result;
  Strings handed;
  TestRecords tests;  // Empty in a run that is read back: KeptTests has them.
  std::string host;   // For the console alone, since records may be published.
};

struct GeneratedCampaign {
  records::GeneratedSummary summary;
  std::vector<records::MutantResult> survivors;  // Survived, then not reached; each by file and line.
};

// What curated mutants have shown of one gate's tests.
struct TestHistory {
  static constexpr records::KindName kKind{"test_history", 1, "The tests of a gate that mutants have made fail."};
  Strings passing, killers;

  records::FieldList Fields() {
    return {{"passing", &passing, "The tests that passed in the latest baseline."},
            {"killers", &killers, "The tests that some mutant has made fail."}};
  }
};

class Store {
 public:
  // Moves in what an earlier release left in `state`.
  explicit Store(fs::path state);
  const fs::path& state() const { return state_; }

  // Call before a run, and remove the mark once its result is added. Until then it hides the earlier passes.
  StartMark MarkStart(const records::GateResult& planned) const;
  StartMark MarkStart(const records::MutantResult& planned) const;
  StartMark MarkStart(const records::FailFirst& planned) const;

  // Returns its place in the order of the gate's results.
  std::int64_t Add(const GateRun& run) const;
  // For a pass that must not answer the failure at that place.
  void AddBefore(std::int64_t order, const GateRun& run) const;

  void Add(const records::MutantResult& result) const;
  void Add(const records::FailFirst& result) const;
  void Add(const GeneratedCampaign& campaign) const;
  void Add(const std::string& gate, const TestHistory& history) const;
  void AddProbe(const std::string& tree, const std::string& name, const std::string& records) const;

  // For results that were made elsewhere, and so may be older than those here. Importing one twice adds it once.
  void Import(const GateRun& run) const;
  void Import(const records::MutantResult& result) const;

  // The digest of the gate's latest result among `digests`, or among all when that is empty.
  std::optional<std::string> LatestDigest(const std::string& gate, const Strings& digests = {}) const;
  // In the order of writing, and each `finished_us` is later than the one before. A run that was lost is there as
  // not_measured, and the passes before it are not.
  std::vector<GateRun> Runs(const std::string& gate, const std::string& digest) const;
  // Every result of the gate, just as it was stored.
  void ForEachResult(const std::string& gate, const std::function<void(records::GateResult)>& visit) const;

  // The latest measured result on each model of card, and of those one that is not a kill if there is any. A result
  // that measured nothing is returned only when there is no other.
  std::optional<records::MutantResult> FindMutant(const records::MutantResult& planned) const;
  std::optional<records::MutantResult> FindMutant(const std::string& digest, const std::string& mutant,
                                                  const std::string& patch) const;
  std::optional<records::FailFirst> FindFailFirst(const std::string& digest) const;
  std::optional<GeneratedCampaign> LatestCampaign() const;
  TestHistory TestsOf(const std::string& gate) const;
  // The records of each probe's latest run on a tree.
  Strings Probes(const std::string& tree) const;

  // Returns the key's hash. Only a gate's latest keys are kept.
  std::string AddKey(const std::string& gate, const RunKey& key) const;
  std::optional<RunKey> FindKey(const std::string& gate, const std::string& hash) const;

  // Returns the tree's id. Only the latest trees are kept.
  std::string AddTree(const Tree& tree) const;
  std::optional<Tree> FindTree(const std::string& id) const;

 private:
  fs::path state_;
};

// Where the store keeps a result of this mutant, and under which content.
Shelf ShelfOf(const fs::path& state, const records::MutantResult& result);
std::string ContentOf(const records::MutantResult& result);

}  // namespace assay
