// Curated mutants in a campaign. Each is a patch, and is tried against the one gate that it names.
#pragma once

#include "tools/assay/mutation/campaign.h"
#include "tools/assay/mutation/curated/apply.h"

namespace assay {

struct CuratedMutant {
  Patch patch;
  Applied applied;
  std::string unreadable;  // Why applying it could not even be tried.
};

// The tests of another commit, against which each mutant is tried as well.
struct OldTests {
  struct InsideSource {
    std::string new_tests;  // As RustTestCode gives them.
    std::string old_file;
  };

  std::string commit;
  Overlay files;
  std::map<std::string, InsideSource> inside_sources;  // Those of `files` that are new code with old tests in it.
};

std::vector<CuratedMutant> ApplyPatches(const fs::path& root, const Snapshot& snapshot,
                                        const std::vector<Patch>& patches);
OldTests OldTestsOf(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision);

void RunCurated(Campaign& campaign, const std::vector<CuratedMutant>& mutants,
                const std::optional<OldTests>& old_tests = {});

// The tests of the gate's latest baseline that no mutant here has ever made fail. Nothing before its first baseline.
std::optional<records::UnprovenTests> Unproven(const Store& store, const std::string& gate);

}  // namespace assay
