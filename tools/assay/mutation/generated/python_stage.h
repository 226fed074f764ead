// Mutants of Python against the gates that share one build. Each is the edited file in a worker's copy, so that every
// process of the gate sees it, and so does Triton, which compiles a kernel from its source.
//
// Unless `rebuild` is asked for, two things save time. A run with probes in the files shows which tests reach each
// site, and those run first. And pytest starts from a warm interpreter (sandbox/warm_python.h).
#pragma once

#include "tools/assay/mutation/generated/stage.h"

namespace assay {

// As RunStage.
void RunPythonStage(Campaign& campaign, const Plan& plan, const Gates& gates, const std::vector<const Site*>& sites,
                    const GenerateOptions& options, const SiteDone& done);

// Tries the gates with this text in the place of a site's file.
using TryEdit = std::function<SiteTrial(const std::string& text)>;
using SiteVisit = std::function<void(const Site&, const TryEdit&)>;

// Calls `visit` once for each site, from any worker. It may try any edits that only the site's tests can notice.
void VisitPythonSites(Campaign& campaign, const Plan& plan, const Gates& gates, const std::vector<const Site*>& sites,
                      const GenerateOptions& options, const SiteVisit& visit);

}  // namespace assay
