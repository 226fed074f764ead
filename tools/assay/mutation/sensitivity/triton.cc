// Triton kernels. As for a mutant, each level is the edited file in a copy, and only the tests that launch the kernel
// run. runners/scripts/python_disturb.py is what the edit puts in.
#include <algorithm>

#include "tools/assay/mutation/generated/python_sites.h"
#include "tools/assay/mutation/generated/python_stage.h"
#include "tools/assay/mutation/sensitivity/disturber.h"

namespace assay {
namespace {

constexpr std::size_t kUsualLevels = 4;  // That a search tries.

bool AnyPassWrote(const SiteTrial& tried, std::string_view mark) {
  return std::ranges::any_of(tried.passes, [&](const Trial& pass) { return Contains(pass.last.shared_file, mark); });
}

class TritonKernels {
 public:
  TritonKernels(Campaign& campaign, const Workspace& workspace, const KernelsUnderTest& kernels) : campaign_(campaign) {
    NameSet files;
    for (const KernelUnderTest* kernel : kernels) {
      files.insert(kernel->declared.file);
    }
    plan_ = ParsePlan(ListPythonSites(workspace.root(), {files.begin(), files.end()}), "the listing", workspace,
                      campaign.context().snapshot);
    for (KernelUnderTest* kernel : kernels) {
      Admit(*kernel);
    }
  }

  void Measure(const Gates& gates) {
    std::vector<const Site*> sites;
    for (const auto& [site, kernel] : kernels_) {
      if (kernel->finding.problem.empty()) {
        sites.push_back(site);
      }
    }
    if (sites.empty()) {
      return;
    }
    WorkMeter& meter = *campaign_.context().meter;
    const WorkMeter::Counting counting(meter, {"kernel", std::ssize(sites)});
    const GenerateOptions options{.edits_of_a_site = kUsualLevels, .retry_strictly = false};
    VisitPythonSites(campaign_, plan_, gates, sites, options, [&](const Site& site, const TryEdit& try_edit) {
      KernelUnderTest& kernel = *kernels_.at(&site);
      SearchLevels([&](int level) { return Try(kernel, level, try_edit); }, kernel.finding);
      meter.Finish();
    });
  }

 private:
  // A kernel is reached as a whole, so any of its sites can stand for it.
  void Admit(KernelUnderTest& kernel) {
    const auto site = std::ranges::find_if(plan_.sites, [&](const Site& each) {
      return each.device && each.form != Form::kRebuild && IsSiteOf(kernel.declared, each);
    });
    if (site != plan_.sites.end()) {
      kernels_[&*site] = &kernel;
    } else if (kernel.finding.problem.empty()) {
      const std::string& error = plan_.files.at(kernel.declared.file).record.problem;
      kernel.finding.problem = error.empty() ? "it has no `@triton.jit` decorator, or does nothing" : error;
    }
  }

  // A pass shows nothing unless a store was disturbed in it.
  SiteTrial Try(KernelUnderTest& kernel, int level, const TryEdit& try_edit) const {
    const DeclaredKernel& declared = kernel.declared;
    SiteTrial tried = try_edit(WithDisturbedKernel(plan_, declared.file, declared.line, kErrors.at(level)));
    kernel.finding.launched = kernel.finding.launched || !tried.passes.empty();
    if (tried.trial.outcome == records::Outcome::kSurvived && !AnyPassWrote(tried, kDisturbedMark)) {
      return {};
    }
    return tried;
  }

  Campaign& campaign_;
  Plan plan_;
  std::map<const Site*, KernelUnderTest*> kernels_;
};

}  // namespace

Disturber TritonDisturber(Campaign& campaign, const Workspace& workspace, const KernelsUnderTest& kernels) {
  return std::bind_front(&TritonKernels::Measure, std::make_shared<TritonKernels>(campaign, workspace, kernels));
}

}  // namespace assay
