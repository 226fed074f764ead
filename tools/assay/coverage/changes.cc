#include "tools/assay/coverage/changes.h"

#include <algorithm>

#include "tools/assay/kernels/symbols.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

constexpr const char* kSubject = "changed-kernels";

// 90 for "sm_90a" and for "9.0".
std::int64_t Generation(std::string text) {
  std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
  std::string_view digits = text;
  return ConsumeNumber(digits).value_or(0);
}

// The altered instances of a kernel, as cards see them.
class Instances {
 public:
  explicit Instances(const AlteredKernel& kernel) {
    for (const Strings* list : {&kernel.altered, &kernel.unaltered}) {
      for (const std::string& item : *list) {
        const std::size_t space = item.rfind(' ');
        by_symbol_[item.substr(0, space)][item.substr(space + 1)] = list == &kernel.altered;
      }
    }
  }

  // A card runs the newest code that is not newer than itself, or the PTX that this code was made from.
  bool IsAlteredOn(const std::string& symbol, const std::string& compute) const {
    const auto found = by_symbol_.find(symbol);
    if (found == by_symbol_.end()) {
      return false;
    }
    const std::int64_t card = Generation(compute);
    std::pair<std::int64_t, bool> newest = {0, false};
    for (const auto& [arch, altered] : found->second) {
      const bool fits = arch.ends_with('a') ? Generation(arch) == card : Generation(arch) <= card;
      newest = fits ? std::max(newest, {Generation(arch), altered}) : newest;
    }
    return card == 0 || newest.second;
  }

  std::int64_t CountAlteredOn(const std::vector<LaunchesOfRun>& runs) const {
    return std::ranges::count_if(by_symbol_, [&](const auto& item) {
      return std::ranges::any_of(runs, [&](const LaunchesOfRun& run) { return IsAlteredOn(item.first, run.compute); });
    });
  }

 private:
  std::map<std::string, std::map<std::string, bool>> by_symbol_;  // Whether its code is altered, by architecture.
};

// The launch of an instance that the change left as it was says nothing of the change.
KernelUse UseOfMachineCode(const SoughtKernel& sought, const Instances& instances, const GateLaunches& launches) {
  NameSet launched_symbols;
  KernelUse use = FindUse(sought, launches, [&](const LaunchesOfRun& run, const records::KernelLaunches& launched) {
    bool any = false;
    for (const std::string& symbol : launched.symbols) {
      if (instances.IsAlteredOn(StableSymbol(symbol), run.compute)) {
        launched_symbols.insert(StableSymbol(symbol));
        any = true;
      }
    }
    return any;
  });
  const std::int64_t altered = instances.CountAlteredOn(launches.runs);
  const bool are_cards_known = !launches.runs.empty() && launches.gaps.empty();
  if (altered == 0 && are_cards_known) {
    use.status = LaunchStatus::kOtherArchitecture;
  } else if (altered > 0 && use.gates.empty() && !FindUse(sought, launches).gates.empty()) {
    use.reason = "only instances that did not change were launched";
  } else if (altered > 1) {
    use.reason = fmt::format("{} of {} changed instances", launched_symbols.size(), altered);
  }
  return use;
}

KernelUse UseOf(const AlteredKernel& kernel, const GateLaunches& launches) {
  SoughtKernel sought{{.kernel = kernel.kernel,
                       .file = kernel.file,
                       .line = kernel.line,
                       .excuse = kernel.excuse,
                       .change = kernel.added ? "added" : "changed"},
                      kernel.triton,
                      kernel.namesakes};
  if (kernel.of_macro) {
    sought.use.reason = "this macro defines kernels, and no gate's build shows their machine code";
    return sought.use;
  }
  return kernel.altered.empty() ? FindUse(sought, launches) : UseOfMachineCode(sought, Instances(kernel), launches);
}

}  // namespace

std::string GpuGatesDigest(const Config& config, const DigestOfGate& digest_of) {
  NameSet digests;
  for (const Gate* gate : GpuGates(config.Select({}, {}))) {
    digests.insert(digest_of(*gate));
  }
  return Sha256("assay kernels 1\n" + Join({digests.begin(), digests.end()}, "\n"));
}

// The config is the change's own. An edit to it that matters has altered the gates' definitions.
std::string BaseDigest(const Config& config, const Tree& base, const std::string& source_change) {
  Digests digests(config, base);
  return Sha256(GpuGatesDigest(config, [&](const Gate& gate) { return digests.Of(gate); }) + source_change);
}

void StoreChanges(const Store& store, const KernelChanges& changes) {
  std::string text = records::Write(changes.binding) + "\n";
  for (const AlteredKernel& kernel : changes.kernels) {
    text += records::Write(kernel) + "\n";
  }
  store.AddProbe(changes.binding.digest, kSubject, text);
}

std::optional<KernelChanges> FindChanges(const Store& store, const std::string& digest) {
  const Strings lines = store.Probes(digest);
  if (lines.empty()) {
    return std::nullopt;
  }
  KernelChanges changes{records::Read<KernelCoverage>(lines.front())};
  std::transform(lines.begin() + 1, lines.end(), std::back_inserter(changes.kernels), records::Read<AlteredKernel>);
  return changes;
}

std::string ShortKernelId(const KernelUse& kernel) { return Sha256(kernel.kernel + '\0' + kernel.file).substr(0, 10); }

Coverage CoverageOfChanges(const KernelChanges& changes, const GateLaunches& launches) {
  std::vector<KernelUse> kernels;
  for (const AlteredKernel& kernel : changes.kernels) {
    kernels.push_back(UseOf(kernel, launches));
  }
  Coverage coverage = Summarised(std::move(kernels), launches);
  KernelCoverage& summary = coverage.summary;
  summary.base = changes.binding.base;
  summary.digest = changes.binding.digest;
  summary.base_digest = changes.binding.base_digest;
  summary.by_source = changes.binding.by_source;
  for (const KernelUse& kernel : coverage.kernels) {
    if (kernel.lacking()) {
      summary.lacking_ids.push_back(ShortKernelId(kernel));
    } else if (kernel.status == LaunchStatus::kLaunched) {
      summary.launched_ids.push_back(ShortKernelId(kernel));
    }
  }
  summary.verdict = summary.lacking_ids.empty() ? Verdict::kPass : Verdict::kNotMeasured;
  summary.reason =
      summary.kernels == 0 ? "no kernel changed" : Count(summary.kernels, "changed kernel") + ": " + summary.reason;
  return coverage;
}

}  // namespace assay
