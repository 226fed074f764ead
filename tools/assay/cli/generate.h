// The flags and the steps of `assay mutate --generate`.
#pragma once

#include "tools/assay/cli/shard.h"
#include "tools/assay/mutation/generated/generate.h"
#include "tools/assay/mutation/generated/show.h"

namespace assay {

class GenerateFlags {
 public:
  // What it shares with curated mutants.
  struct Common {
    const Strings& paths;
    std::vector<const Gate*> gates;
    const std::optional<std::string>& since;
    const Shard& shard;
    GenerateOptions options;
    std::optional<double> wait_s;
  };

  void Declare(Options& options);

  // Refuses its other flags without --generate.
  bool given() const;

  int Run(const Workspace& workspace, Common common, Console& console) const;

 private:
  const std::optional<std::string>& PlanFile() const { return run_plan_ ? run_plan_ : plan_; }
  Plan Choose(const Workspace& workspace, const Snapshot& snapshot, const Common& common, bool from_file,
              std::vector<Excused>& excused, std::vector<Site>& spares, Console& console) const;
  std::string Scope(const Workspace& workspace, const Common& common) const;
  int Export(const Workspace& workspace, const Plan& plan, const Common& common, Console& console) const;

  bool generate_ = false, rebuild_ = false, confirm_ = false, switchable_ = false, list_ = false, export_ = false,
       github_ = false;
  std::optional<std::string> plan_, run_plan_, report_;
  std::optional<int> sample_, seed_;
  Strings ids_, operators_;
};

}  // namespace assay
