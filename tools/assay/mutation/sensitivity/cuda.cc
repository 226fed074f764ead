// CUDA kernels. One build holds every kernel and level, and the switch file chooses one for each run.
#include <algorithm>

#include "tools/assay/base/parallel.h"
#include "tools/assay/mutation/generated/list_sites.h"
#include "tools/assay/mutation/sensitivity/cuda_runtime.h"
#include "tools/assay/mutation/sensitivity/disturber.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

constexpr const char* kNotOnTheCard =
    "the choice of an error does not get to the card, or does not stay there until the program ends, as in a library "
    "that is loaded late";

// The kernels' own files, the units that include them, and the headers, which may hold functions that they call.
Strings FilesToRead(const Workspace& workspace, const Snapshot& snapshot, const KernelsUnderTest& kernels) {
  NameSet files;
  for (const KernelUnderTest* kernel : kernels) {
    files.insert(kernel->declared.file);
  }
  Strings own;
  for (const auto& [path, file] : snapshot.files) {
    if (IsCode(path) && file.stat.regular() && (VendoredPart(path).empty() || files.contains(path))) {
      own.push_back(path);
    }
  }
  for (const std::string& path : ChangedAndIncluders(workspace.root(), own, files)) {
    if (path.ends_with(".cu")) {
      files.insert(path);
    }
  }
  std::ranges::copy_if(own, std::inserter(files, files.end()), IsHeader);
  return {files.begin(), files.end()};
}

class CudaKernels {
 public:
  CudaKernels(Campaign& campaign, Plan stores, const KernelsUnderTest& kernels)
      : campaign_(campaign), kernels_(kernels), plan_(std::move(stores)) {
    for (KernelUnderTest* kernel : kernels) {
      RequireRead(*kernel);
    }
  }

  void Measure(const Gates& gates) {
    Host& machine = *context_.host.MachinesFor(*gates.front()).front();
    const std::unique_ptr<Sandbox> copy =
        machine.Open({.kind = SandboxOptions::Kind::kKeptCopy, .name = kGeneratedCopy, .keep_cards = true});
    SiteTester::Ground ground{copy.get(), Build(machine, *copy, *gates.front())};
    for (const Gate* gate : gates) {
      BaselineCoverage coverage = MeasureCoverage(campaign_.tester(), *copy, ground.build, *gate);
      TakeBaseline(coverage);
      if (coverage.problem.empty()) {
        MeasureGroups(campaign_.tester(), *copy, ground.build, coverage);
        ground.passing.push_back(std::move(coverage));
      }
    }
    SiteTester tester(campaign_.tester(), context_.config.mutants, false);
    const WorkMeter::Counting counting(*context_.meter, {"kernel", std::ssize(kernels_)});
    ParallelFor(kernels_.size(), campaign_.JobsFor(gates), [&](std::size_t i, int worker) {
      const DeclaredKernel& kernel = kernels_[i]->declared;
      const Site site{.file = kernel.file, .function = kernel.name, .device = true};
      const auto try_level = [&](int level) {
        const fs::path logs = copy->LogFolder() / std::to_string(worker);
        return tester.Switched(ground, site, FirstSlotOf(i) + kFirstLevelSlot + level, logs)
            .value_or(SiteTrial{{.reason = kNotOnTheCard}});
      };
      SearchLevels(try_level, kernels_[i]->finding);
      context_.meter->Finish();
    });
  }

 private:
  static Slot FirstSlotOf(std::size_t kernel) { return static_cast<Slot>(kFirstSlot + kernel * kSlotsOfAKernel); }

  static bool Opens(const KernelUnderTest& kernel, const Site& site) {
    return site.mutator == store_site::kKernel && IsSiteOf(kernel.declared, site);
  }

  // After a parse error, stores may be missing.
  void RequireRead(KernelUnderTest& kernel) const {
    const auto file = plan_.files.find(kernel.declared.file);
    const std::string error = file == plan_.files.end() ? "" : file->second.record.problem;
    if (!error.empty()) {
      kernel.finding.problem = "libclang cannot parse its file: " + Cut(error, 300);
    } else if (std::ranges::none_of(plan_.sites, [&](const Site& site) { return Opens(kernel, site); })) {
      kernel.finding.problem =
          "libclang did not read it; it may be under an #if, in no unit of the build, or not in the plan";
    }
  }

  // A kernel must have started before its first store asks whose it is, so kernels come first.
  std::vector<Wrapping> Wrappings() const {
    std::vector<Wrapping> kernels, stores;
    for (const Site& site : plan_.sites) {
      if (site.mutator != store_site::kKernel) {
        stores.push_back(WrappingOf(site, static_cast<Slot>(&site - plan_.sites.data()) + 1));
        continue;
      }
      const auto kernel = std::ranges::find_if(kernels_, [&](const KernelUnderTest* one) { return Opens(*one, site); });
      kernels.push_back(WrappingOf(site, kernel == kernels_.end() ? 0 : FirstSlotOf(kernel - kernels_.begin())));
    }
    kernels.insert(kernels.end(), stores.begin(), stores.end());
    return kernels;
  }

  SwitchedBuild Build(Host& machine, Sandbox& copy, const Gate& gate) const {
    const Slot slots = FirstSlotOf(kernels_.size());
    const fs::path stray =
        machine.Keep(fmt::format("stray-kernels-{}", slots), MutantSwitchFile::Blank(slots, kAllOff, false).Bytes());
    const std::string prologue = SwitchPrologue(slots, true, stray, DisturbingRuntime());
    const SwitchedBuild build{std::make_shared<const Overlay>(Wrap(plan_, context_.snapshot, Wrappings(), prologue)),
                              slots, true};
    const RunResult built = copy.Build(build.Request(gate, kAllOff, false, copy.LogFolder()));
    if (built.stage != RunResult::Stage::kBuilt) {
      throw NotMeasured(fmt::format("with the code that disturbs stores, {}{}", built.judgement.reason,
                                    built.log.empty() ? "" : "; see " + built.log.string()));
    }
    return build;
  }

  std::string ProblemIn(const BaselineCoverage& baseline, std::size_t index) const {
    const Gate& gate = *baseline.gate;
    const MutantSwitchFile& reached = baseline.whole.reached;
    const bool is_input = Inputs(context_.config, gate).Has(*context_.snapshot.Holder(kernels_[index]->declared.file));
    if (!baseline.problem.empty()) {
      const std::string why = fmt::format("{} does not pass with nothing disturbed: {}; see {}", gate.name,
                                          baseline.problem, baseline.log.string());
      return is_input ? why : "";
    }
    if (!reached.read_back()) {
      return is_input ? fmt::format("in {}, {}", gate.name, kNotOnTheCard) : "";
    }
    const std::size_t store = reached.Hits(FirstSlotOf(index) + kUndisturbedSlot);
    if (store == 0 || store > plan_.sites.size()) {
      return "";
    }
    return fmt::format("what it stores at {}:{} cannot be disturbed", plan_.sites[store - 1].file,
                       plan_.sites[store - 1].line);
  }

  void TakeBaseline(const BaselineCoverage& baseline) const {
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      KernelFinding& finding = kernels_[i]->finding;
      if (finding.problem.empty()) {
        finding.problem = ProblemIn(baseline, i);
      }
      if (baseline.problem.empty() && baseline.whole.reached.Hits(FirstSlotOf(i) + kLaunchedSlot) > 0) {
        finding.launched = true;
      }
    }
  }

  Campaign& campaign_;
  const Context& context_ = campaign_.context();
  const KernelsUnderTest kernels_;
  const Plan plan_;
};

}  // namespace

std::string ListCudaStores(const Context& context, const Workspace& workspace, const Gates& gates,
                           const KernelsUnderTest& kernels, bool fresh) {
  const Strings files = kernels.empty() ? Strings() : FilesToRead(workspace, context.snapshot, kernels);
  return ListSites(context, workspace.root(), files, gates, fresh, ListedSites::kStores);
}

Disturber CudaDisturber(Campaign& campaign, Plan stores, const KernelsUnderTest& kernels) {
  return std::bind_front(&CudaKernels::Measure, std::make_shared<CudaKernels>(campaign, std::move(stores), kernels));
}

}  // namespace assay
