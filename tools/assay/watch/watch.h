// Watching one run's use of its cards, and making that run strict. docs/watching.md describes both.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/watch/card_journal.h"

namespace assay {

struct SiteRange {
  std::uint64_t first = 0, last = UINT64_MAX;
};

struct Strictness {
  std::int64_t seed = 0;
  // These two are for finding the cause of a failure.
  std::optional<SiteRange> sites;  // Only these are disturbed, and the journal lists them.
  bool replaces_allocator = true;  // PyTorch's, which hides every tensor inside a few large allocations.
};

struct Watching {
  fs::path libraries;  // A lasting folder, for InstallCardLibrary.
  std::optional<Strictness> strict;
};

inline bool IsWatched(const Gate& gate) { return gate.needs.gpus > 0 && gate.watch; }

// The seed that the user chose, or else a new one.
Strictness StrictnessWith(std::optional<int> seed);

// Sets the variables by which the gate's processes load the card library, and write their journals in the new folder
// `journals`. Where there is no driver, it loads nothing, and the run cannot use a card.
void StartWatching(const Gate& gate, const Watching& watching, const fs::path& journals, Env& env);
// `env` is that of the run.
CardJournal FinishWatching(const fs::path& journals, const Env& env);

// "a write past the end of an allocation of 400 bytes of device memory, near the kernel scale, in the test t"
std::string DescribeDefect(const CardJournal::Defect& defect);
// ", near the kernel scale". Empty for none.
std::string NearKernels(const Strings& symbols);

// Says how to keep PyTorch's own allocator.
inline constexpr const char* kKeepTorchAllocator = R"(env.PYTORCH_CUDA_ALLOC_CONF = "backend:native")";

}  // namespace assay
