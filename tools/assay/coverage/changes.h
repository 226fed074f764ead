// The kernels that a change altered, and whether the gates launched them.
//
// A comparison needs no card, and says nothing of launches. It is stored under the digests of the GPU gates, and is
// joined with their results whenever it is shown, so it may be made before or after the gates run.
#pragma once

#include "tools/assay/coverage/launches.h"

namespace assay {

inline constexpr const char* kHowToLaunch =
    "make a gate launch each such kernel, or put a comment `assay-unlaunched: why` above it";

struct AlteredKernel {
  static constexpr records::KindName kKind{"altered_kernel", 1, "A kernel that differs from the base's."};
  std::string kernel, file;
  std::int64_t line = 0;
  std::string excuse;
  bool added = false, triton = false, of_macro = false;
  Strings namesakes, altered, unaltered;

  records::FieldList Fields() {
    return {{"kernel", &kernel, "Its name."},
            {"file", &file, "Its source, if that is known."},
            {"line", &line, "Where it is defined."},
            {"excuse", &excuse, "Why it need not be launched."},
            {"added", &added, "Whether the base lacks it."},
            {"triton", &triton, "Whether it is a Triton kernel."},
            {"of_macro", &of_macro, "Whether it stands for the kernels that a macro defines, whose names are unknown."},
            {"namesakes", &namesakes, "The files whose kernels cannot be told from it by a launch."},
            {"altered", &altered, "The machine code that differs, as SYMBOL ARCH. Empty if its source was compared."},
            {"unaltered", &unaltered, "The code of those symbols for other architectures."}};
  }
};

struct KernelChanges {
  KernelCoverage binding;  // Only its base, its digests and `by_source` are set.
  std::vector<AlteredKernel> kernels;
};

using DigestOfGate = std::function<std::string(const Gate&)>;

// KernelCoverage::digest and base_digest. The second takes the base's tree, and SourceChange::id.
std::string GpuGatesDigest(const Config& config, const DigestOfGate& digest_of);
std::string BaseDigest(const Config& config, const Tree& base, const std::string& source_change);

void StoreChanges(const Store& store, const KernelChanges& changes);
// The latest comparison that has this digest.
std::optional<KernelChanges> FindChanges(const Store& store, const std::string& digest);

// What stands for a kernel in KernelCoverage::lacking_ids.
std::string ShortKernelId(const KernelUse& kernel);

Coverage CoverageOfChanges(const KernelChanges& changes, const GateLaunches& launches);

}  // namespace assay
