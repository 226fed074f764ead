#include "tools/assay/coverage/launches.h"

#include <algorithm>

#include "tools/assay/evidence/decision.h"

namespace assay {
namespace {

using records::KernelLaunches;

constexpr std::size_t kMostTests = 100;

std::optional<NameSet> FilesReadBy(const Store& store, const GateResult& result) {
  const std::optional<RunKey> key = result.key.empty() ? std::nullopt : store.FindKey(result.gate, result.key);
  if (!key || !key->reads_are_whole) {
    return std::nullopt;
  }
  NameSet files;
  for (const Dependency& read : key->reads) {
    if (read.kind == Dependency::Kind::kContent) {
      files.insert(read.path);
    }
  }
  return files;
}

// Empty when its launches count.
std::string GapOf(const GateResult& result, Counting counting) {
  if (result.verdict == Verdict::kNotMeasured) {
    return "was not measured";
  }
  if (result.launches < 0 || !result.unwatched.empty()) {
    return "was not watched";
  }
  return result.verdict == Verdict::kFail && counting == Counting::kPasses ? "failed" : "";
}

void AddRun(const Store& store, const GateRun& run, Counting counting, GateLaunches& launches) {
  const GateResult& result = run.result;
  if (const std::string gap = GapOf(result, counting); !gap.empty()) {
    launches.gaps.push_back(result.gate + " " + gap);
    return;
  }
  if (result.verdict == Verdict::kFail) {
    launches.gaps.push_back(result.gate + " failed, and may have stopped early");
  }
  LaunchesOfRun& watched =
      launches.runs.emplace_back(LaunchesOfRun{result.gate, result.compute, {}, FilesReadBy(store, result)});
  for (const std::string& line : run.handed) {
    if (records::KindOfLine(line) == KernelLaunches::kKind.name) {
      watched.kernels.push_back(records::Read<KernelLaunches>(line));
    }
  }
}

void AddOnce(const std::string& item, Strings& items) {
  if (!Has(items, item)) {
    items.push_back(item);
  }
}

enum class Whose { kThisKernels, kAnothers, kInDoubt };

// A launch has only a name. For Triton, the files that the run read can tell namesakes apart.
Whose WhoseLaunch(const SoughtKernel& kernel, const LaunchesOfRun& run) {
  if (kernel.namesakes.empty()) {
    return Whose::kThisKernels;
  }
  if (!kernel.triton || !run.files_read) {
    return Whose::kInDoubt;
  }
  const auto was_read = [&](const std::string& file) { return run.files_read->contains(file); };
  const bool may_be_anothers = std::ranges::any_of(kernel.namesakes, was_read);
  if (was_read(kernel.use.file)) {
    return may_be_anothers ? Whose::kInDoubt : Whose::kThisKernels;
  }
  return may_be_anothers ? Whose::kAnothers : Whose::kInDoubt;
}

void CountLaunch(const LaunchesOfRun& run, const KernelLaunches& launched, KernelUse& use) {
  use.launches += launched.launches;
  AddOnce(run.gate, use.gates);
  for (const std::string& test : First(launched.tests, kMostTests - std::min(kMostTests, use.tests.size()))) {
    AddOnce(test, use.tests);
  }
}

std::string Totals(const std::vector<KernelUse>& kernels) {
  std::map<std::string, int> counts;
  Strings order;
  for (const KernelUse& kernel : kernels) {
    const bool is_excused = !kernel.excuse.empty() && kernel.status != LaunchStatus::kLaunched;
    const std::string word(is_excused ? "excused" : Name(kernel.status));
    AddOnce(word, order);
    ++counts[word];
  }
  for (std::string& word : order) {
    word = fmt::format("{} {}", counts[word], word);
  }
  return Join(order);
}

}  // namespace

Gates GpuGates(Gates gates) {
  std::erase_if(gates, [](const Gate* gate) { return gate->needs.gpus == 0; });
  return gates;
}

GateLaunches ReadLaunches(const Store& store, const Gates& gates, const CurrentDigests& digests, Counting counting) {
  GateLaunches launches;
  for (const Gate* gate : GpuGates(gates)) {
    const std::optional<std::string> digest = store.LatestDigest(gate->name, digests(*gate));
    if (!digest) {
      launches.gaps.push_back(gate->name + (store.LatestDigest(gate->name) ? " is stale" : " has no result"));
      continue;
    }
    const std::vector<GateRun> runs = store.Runs(gate->name, *digest);
    Results results;
    std::ranges::transform(runs, std::back_inserter(results), [](const GateRun& run) { return &run.result; });
    const Results deciding = Decide(results).deciding;
    for (const GateRun& run : runs) {
      if (std::ranges::count(deciding, &run.result) > 0) {
        AddRun(store, run, counting, launches);
      }
    }
  }
  return launches;
}

KernelUse FindUse(const SoughtKernel& kernel, const GateLaunches& launches, const LaunchFilter& counts) {
  KernelUse use = kernel.use;
  bool in_doubt = false;
  Strings others = kernel.namesakes;
  for (const LaunchesOfRun& run : launches.runs) {
    for (const KernelLaunches& launched : run.kernels) {
      const bool has_its_name = IsKernelNamed(use.kernel, launched.kernel);
      if (has_its_name && !launched.library.empty()) {
        in_doubt = true;
        AddOnce(launched.library, others);
      }
      if (!has_its_name || !launched.own || (counts && !counts(run, launched))) {
        continue;
      }
      const Whose whose = WhoseLaunch(kernel, run);
      in_doubt = in_doubt || whose == Whose::kInDoubt;
      if (whose == Whose::kThisKernels) {
        CountLaunch(run, launched, use);
      }
    }
  }
  if (!use.gates.empty()) {
    use.status = LaunchStatus::kLaunched;
    return use;
  }
  use.status = in_doubt || !launches.gaps.empty() ? LaunchStatus::kUnknown : LaunchStatus::kNotLaunched;
  if (in_doubt) {
    use.reason = "a kernel of this name was launched, but there is another in " + Some(others);
  }
  return use;
}

Strings NamesakesOf(const std::string& name, const std::string& file, const std::vector<DeclaredKernel>& declared) {
  Strings files;
  for (const DeclaredKernel& other : declared) {
    if (other.name == name && other.file != file && !other.helper) {
      AddOnce(other.file, files);
    }
  }
  return files;
}

Coverage Summarised(std::vector<KernelUse> kernels, const GateLaunches& launches) {
  std::ranges::stable_sort(kernels, {}, [](const KernelUse& kernel) {
    return std::tuple(!kernel.lacking(), kernel.status, std::string_view(kernel.file), kernel.line);
  });
  KernelCoverage summary{.reason = Totals(kernels),
                         .kernels = std::ssize(kernels),
                         .gaps = launches.gaps,
                         .finished_us = NowMicroseconds()};
  return {std::move(summary), std::move(kernels)};
}

Coverage CoverageOfTree(const std::vector<DeclaredKernel>& declared, const GateLaunches& launches) {
  std::vector<KernelUse> kernels;
  std::set<std::pair<std::string, std::string>> seen;
  const auto add = [&](const DeclaredKernel& kernel) {
    if (!seen.emplace(kernel.name, kernel.file).second) {
      return;
    }
    const KernelUse place{.kernel = kernel.name, .file = kernel.file, .line = kernel.line, .excuse = kernel.excuse};
    const KernelUse use = FindUse({place, kernel.triton, NamesakesOf(kernel.name, kernel.file, declared)}, launches);
    if (!kernel.helper || use.status == LaunchStatus::kLaunched) {
      kernels.push_back(use);
    }
  };
  std::ranges::for_each(declared, add);
  for (const LaunchesOfRun& run : launches.runs) {
    for (const KernelLaunches& launched : run.kernels) {
      const auto is_it = [&](const DeclaredKernel& kernel) { return IsKernelNamed(kernel.name, launched.kernel); };
      if (launched.own && std::ranges::none_of(declared, is_it)) {
        add({.name = launched.kernel});
      }
    }
  }

  Coverage coverage = Summarised(std::move(kernels), launches);
  KernelCoverage& summary = coverage.summary;
  summary.verdict = summary.gaps.empty() && summary.kernels > 0 ? Verdict::kPass : Verdict::kNotMeasured;
  summary.reason =
      summary.kernels == 0 ? "the tree defines no kernel" : Count(summary.kernels, "kernel") + ": " + summary.reason;
  return coverage;
}

}  // namespace assay
