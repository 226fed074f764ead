#include "tools/assay/policy/verify_kernels.h"

#include <algorithm>

#include "tools/assay/coverage/changes.h"
#include "tools/assay/kernels/source_change.h"

namespace assay {
namespace {

// The head may hold a block that was committed after the runs, so each tree that a result ran on gives one.
NameSet DigestsOfHead(const Config& config, const Evidence& evidence, HeadContent& content) {
  NameSet digests = {GpuGatesDigest(config, [&](const Gate& gate) { return content.DigestOf(gate); })};
  NameSet trees;
  for (const GateResult& result : evidence.results) {
    if (trees.insert(result.tree).second) {
      digests.insert(GpuGatesDigest(config, [&](const Gate& gate) { return content.DigestAsOf(result, gate); }));
    }
  }
  return digests;
}

// A kernel that one machine's gates leave out may have been launched by another's.
records::KernelCheck Weigh(const std::vector<KernelCoverage>& comparisons, const std::vector<KernelUse>& rows) {
  NameSet lacking;
  for (const KernelCoverage& comparison : comparisons) {
    lacking.insert(comparison.lacking_ids.begin(), comparison.lacking_ids.end());
  }
  for (const KernelCoverage& comparison : comparisons) {
    std::ranges::for_each(comparison.launched_ids, [&](const std::string& id) { lacking.erase(id); });
  }
  if (lacking.empty()) {
    const auto whole = std::ranges::find(comparisons, Verdict::kPass, &KernelCoverage::verdict);
    return {Verdict::kPass, whole != comparisons.end() ? Printable(whole->reason) : "some block shows a launch of each",
            true};
  }
  NameSet names;
  for (const KernelUse& kernel : rows) {
    if (lacking.contains(ShortKernelId(kernel))) {
      names.insert(Printable(kernel.kernel));
    }
  }
  const std::string which = names.empty() ? "" : ": " + Some({names.begin(), names.end()});
  return {Verdict::kNotMeasured, "no passing gate launched " + Count(std::ssize(lacking), "changed kernel") + which,
          true};
}

}  // namespace

std::optional<records::KernelCheck> VerifyKernels(const Git& git, const Evidence& evidence, const Sides& sides,
                                                  const Tree& tree, HeadContent& content) {
  const Config& config = sides.head.config;
  const bool was_watched =
      std::ranges::any_of(evidence.results, [](const GateResult& run) { return run.launches >= 0; });
  if ((!was_watched && evidence.comparisons.empty()) || GpuGates(config.Select({}, {})).empty()) {
    return std::nullopt;
  }
  std::vector<KernelCoverage> current = evidence.comparisons;
  const NameSet digests = DigestsOfHead(config, evidence, content);
  std::erase_if(current, [&](const KernelCoverage& comparison) { return !digests.contains(comparison.digest); });

  Strings touched;
  if (sides.base) {
    const Tree base = git.TreeOf(sides.Start().commit);
    const SourceChange change({base, FromGit(git)}, {tree, FromGit(git)});
    const std::string base_digest = BaseDigest(config, base, change.id());
    std::erase_if(current, [&](const KernelCoverage& comparison) { return comparison.base_digest != base_digest; });
    touched = change.touched();
  }
  if (!current.empty()) {
    return Weigh(current, evidence.changed_kernels);
  }
  if (touched.empty()) {
    return std::nullopt;
  }
  const char* shown = evidence.comparisons.empty() ? "no block compares its kernels with the base's"
                                                   : "the comparison of kernels is of another change";
  return records::KernelCheck{.reason = Printable(fmt::format("the change touches {}, and {}", Some(touched), shown))};
}

}  // namespace assay
