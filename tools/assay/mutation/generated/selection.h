// From paths and flags to the sites of a campaign.
#pragma once

#include "tools/assay/mutation/generated/choose.h"
#include "tools/assay/sandbox/context.h"

namespace assay {

// The flags of `mutate --generate` that say which mutants to try.
struct SiteChoice {
  Strings paths;
  std::optional<std::string> since;
  std::optional<std::string> plan_file;  // To take the sites from.
  Strings operators, ids;
  bool switchable = false;
  std::optional<int> sample, seed;

  // As a user would type it, for the evidence.
  std::string Text(const Workspace& workspace) const;
};

struct Selection {
  Plan plan;
  std::vector<Excused> excused;
  bool of_a_change = false;  // Each changed line has one site.
  std::vector<Site> spares;  // The other sites of those lines.

  // Throws NotMeasured when there is nothing to try, and neither a change without code nor excuses account for that.
  void RequireMutants() const;
};

// It remarks on the code that gets no mutant. `fresh` has the sites listed again.
Selection SelectSites(const Context& context, const Workspace& workspace, const SiteChoice& choice, const Gates& gates,
                      bool fresh);

}  // namespace assay
