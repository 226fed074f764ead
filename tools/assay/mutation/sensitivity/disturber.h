// How the kernels of one language are disturbed. The search, the check of a kill and the reports are the same for all.
#pragma once

#include "tools/assay/kernels/declared.h"
#include "tools/assay/mutation/campaign.h"
#include "tools/assay/mutation/sensitivity/search.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

struct KernelUnderTest {
  DeclaredKernel declared;
  KernelFinding finding;
};
using KernelsUnderTest = std::vector<KernelUnderTest*>;

// Adds to each kernel's finding what these gates show, which share one build. Throws NotMeasured when it cannot go on.
using Disturber = std::function<void(const Gates& stage)>;

// These read the sources. A kernel that cannot be disturbed gets its problem at once.
Disturber CudaDisturber(Campaign& campaign, Plan stores, const KernelsUnderTest& kernels);
Disturber TritonDisturber(Campaign& campaign, const Workspace& workspace, const KernelsUnderTest& kernels);

// The stores that these CUDA kernels may make, as a plan has them.
std::string ListCudaStores(const Context& context, const Workspace& workspace, const Gates& gates,
                           const KernelsUnderTest& kernels, bool fresh);

// Whether the site lies in the kernel's own body.
bool IsSiteOf(const DeclaredKernel& kernel, const Site& site);

}  // namespace assay
