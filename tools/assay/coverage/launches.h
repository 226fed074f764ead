// What the GPU gates launched in their results on the present content. A gate with no such result is a gap, which says
// nothing either way: with a gap, a kernel that no other gate launched is unknown.
#pragma once

#include "records/kernel_coverage.h"
#include "records/kernel_launches.h"
#include "tools/assay/kernels/declared.h"
#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/store/store.h"

namespace assay {

using records::KernelCoverage;
using records::KernelUse;
using records::LaunchStatus;

// Those of the gates that hold a card.
Gates GpuGates(Gates gates);

// The digests under which a gate's results are current.
using CurrentDigests = std::function<Strings(const Gate&)>;

struct LaunchesOfRun {
  std::string gate, compute;
  std::vector<records::KernelLaunches> kernels;
  std::optional<NameSet> files_read;  // Unless that is not known.
};

struct GateLaunches {
  std::vector<LaunchesOfRun> runs;
  Strings gaps;  // "GATE has no result", and so on.
};

// A run that failed shows that a kernel runs, but it vouches for no change.
enum class Counting { kMeasuredRuns, kPasses };
GateLaunches ReadLaunches(const Store& store, const Gates& gates, const CurrentDigests& digests, Counting counting);

// A kernel whose launches are looked for.
struct SoughtKernel {
  KernelUse use;        // Its name, place and excuse.
  bool triton = false;  // A run that launches it has read its file.
  Strings namesakes;    // The other files that define a kernel of this name.
};

// Whether a launch under the kernel's name counts. By default each does.
using LaunchFilter = std::function<bool(const LaunchesOfRun& run, const records::KernelLaunches& launched)>;
KernelUse FindUse(const SoughtKernel& kernel, const GateLaunches& launches, const LaunchFilter& counts = {});

// The other files that define a kernel of this name.
Strings NamesakesOf(const std::string& name, const std::string& file, const std::vector<DeclaredKernel>& declared);

struct Coverage {
  KernelCoverage summary;
  std::vector<KernelUse> kernels;  // Those that lack a launch come first.
};

// Sorts the kernels, and fills in the summary's counts and gaps.
Coverage Summarised(std::vector<KernelUse> kernels, const GateLaunches& launches);

// Of every kernel that the tree defines. Those of one name in one file are one.
Coverage CoverageOfTree(const std::vector<DeclaredKernel>& declared, const GateLaunches& launches);

}  // namespace assay
