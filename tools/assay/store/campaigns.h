// What campaigns of generated mutants keep in the state folder. It lies apart from the results of curated mutants, and
// carries no gate's digest, so that it can never stand in for one of those.
#pragma once

#include "records/generated_kinds.h"
#include "records/harness_kinds.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

inline constexpr const char* kGeneratedCopy = "generated";  // The name of the scratch copies.
fs::path GeneratedFolder(const Workspace& workspace);

// Covers the digests of these gates on a tree. Empty when the config lacks one of them.
std::string DigestOfGates(const Config& config, const Tree& tree, const Strings& gates);

// Results that hold while `key` is the same. Those of all but the latest few keys are removed.
class KeptResults {
 public:
  KeptResults(const Workspace& workspace, const std::string& key);
  const records::MutantResult* Find(const std::string& mutant) const;
  void Add(const records::MutantResult& result) const;

 private:
  fs::path file_;
  std::map<std::string, records::MutantResult> found_;
};

struct GeneratedCampaign {
  records::GeneratedSummary summary;
  std::vector<records::MutantResult> survivors;  // Survived, then not reached; each by file and line.
};

void StoreCampaign(const Workspace& workspace, const GeneratedCampaign& campaign);

// The latest campaign, if its gates' inputs in `tree` are still those that it ran on.
std::optional<GeneratedCampaign> LatestCampaign(const Workspace& workspace, const Tree& tree);

}  // namespace assay
