#include "tools/assay/mutation/sensitivity/run.h"

#include <algorithm>

#include "tools/assay/mutation/generated/admitted_gates.h"
#include "tools/assay/mutation/generated/files_to_mutate.h"
#include "tools/assay/mutation/generated/selection.h"
#include "tools/assay/mutation/sensitivity/cuda_runtime.h"
#include "tools/assay/mutation/sensitivity/disturber.h"
#include "tools/assay/store/campaigns.h"

namespace assay {
namespace {

std::vector<KernelUnderTest> ChooseKernels(const Context& context, const Workspace& workspace, const Strings& paths) {
  const ChosenFiles chosen = FilesToMutate(workspace, context.snapshot, paths);
  NameSet files(chosen.files.begin(), chosen.files.end());
  files.insert(chosen.passed_over.begin(), chosen.passed_over.end());  // A kernel is no tooling, in any language.
  std::vector<KernelUnderTest> kernels;
  for (DeclaredKernel& kernel : KernelsOfTree(workspace.root(), context.snapshot, workspace.state())) {
    if (!kernel.helper && files.contains(kernel.file)) {
      kernels.push_back({std::move(kernel)});
    }
  }
  if (kernels.empty()) {
    throw NotMeasured("no CUDA or Triton kernel was found in " + Count(std::ssize(files), "file"));
  }
  return kernels;
}

KernelsUnderTest OfLanguage(std::vector<KernelUnderTest>& kernels, bool triton) {
  KernelsUnderTest chosen;
  for (KernelUnderTest& kernel : kernels) {
    if (kernel.declared.triton == triton) {
      chosen.push_back(&kernel);
    }
  }
  return chosen;
}

// Only these can launch a CUDA kernel. Triton's interpreter needs no card.
Gates WithCards(Gates gates) {
  std::erase_if(gates, [](const Gate* gate) { return gate->needs.gpus == 0; });
  return gates;
}

Plan StoresOf(const Context& context, const Workspace& workspace, const SensitivityChoice& choice,
              const KernelsUnderTest& kernels) {
  const std::string listing =
      choice.plan_file ? ReadText(*choice.plan_file, kMaxPlanBytes)
                       : ListCudaStores(context, workspace, WithCards(choice.gates), kernels, choice.campaign.fresh);
  Plan plan = ParsePlan(listing, choice.plan_file.value_or("the listing"), workspace, context.snapshot);
  if (!std::ranges::all_of(plan.sites, IsStoreSite)) {
    throw Refused("the plan is one of mutants; write it again with --sensitivity");
  }
  return plan;
}

// The sources are read only if some gate is to run.
void MeasureLanguage(const AdmittedGates& admitted, const KernelsUnderTest& kernels,
                     const std::function<Disturber()>& read_sources) {
  for (KernelUnderTest* kernel : kernels) {
    const Trial start = admitted.Start(kernel->declared.file).trial;
    kernel->finding.problem = start.outcome == records::Outcome::kNotMeasured ? start.reason : "";
  }
  const auto is_open = [](const KernelUnderTest* kernel) { return kernel->finding.problem.empty(); };
  try {
    Disturber disturb;
    for (const Gates& stage : admitted.Stages()) {
      if (std::ranges::none_of(kernels, is_open)) {
        return;
      }
      if (!disturb) {
        disturb = read_sources();
      }
      disturb(stage);
    }
  } catch (const NotMeasured& error) {
    for (KernelUnderTest* kernel : kernels) {
      kernel->finding.problem = is_open(kernel) ? error.what() : kernel->finding.problem;
    }
  }
}

}  // namespace

bool IsSiteOf(const DeclaredKernel& kernel, const Site& site) {
  return site.file == kernel.file && site.function.ends_with(fmt::format(":{}", kernel.line));
}

Plan PlanSensitivity(const Context& context, const Workspace& workspace, const SensitivityChoice& choice) {
  std::vector<KernelUnderTest> kernels = ChooseKernels(context, workspace, choice.paths);
  return StoresOf(context, workspace, choice, OfLanguage(kernels, false));
}

std::vector<records::KernelSensitivity> MeasureSensitivity(const Context& context, const Workspace& workspace,
                                                           const SensitivityChoice& choice) {
  std::vector<KernelUnderTest> kernels = ChooseKernels(context, workspace, choice.paths);
  const KernelsUnderTest cuda = OfLanguage(kernels, false), triton = OfLanguage(kernels, true);
  Campaign campaign(context, choice.campaign, [](const records::MutantResult&) {});
  MeasureLanguage({context, WithCards(choice.gates), true}, cuda,
                  [&] { return CudaDisturber(campaign, StoresOf(context, workspace, choice, cuda), cuda); });
  MeasureLanguage({context, choice.gates, false}, triton, [&] { return TritonDisturber(campaign, workspace, triton); });

  records::KernelSensitivity common{.gates = NamesOf(choice.gates), .finished_us = NowMicroseconds()};
  common.digest = DigestOfGates(context.config, context.snapshot.tree, common.gates);
  common.scope = SiteChoice{.paths = choice.paths}.Text(workspace);
  std::vector<records::KernelSensitivity> results;
  for (const KernelUnderTest& kernel : kernels) {
    records::KernelSensitivity& result = results.emplace_back(common);
    result.kernel = kernel.declared.name;
    result.file = kernel.declared.file;
    result.line = kernel.declared.line;
    DescribeFinding(kernel.finding, result);
  }
  return results;
}

}  // namespace assay
