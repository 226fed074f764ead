// The flags and the output of `assay mutate --generate` and `--sensitivity`.
#pragma once

#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shard.h"
#include "tools/assay/mutation/generated/run.h"

namespace assay {

class GenerateFlags {
 public:
  // What it shares with curated mutants.
  struct Common {
    const Strings& paths;
    const Gates& gates;
    const std::optional<std::string>& since;
    const Shard& shard;
    CampaignOptions campaign;
    const HostFlags& hosts;
    const Strings& lanes;
  };

  void Declare(Options& options);
  // Refuses its other flags without --generate or --sensitivity.
  bool given() const;
  int Run(const Workspace& workspace, const Common& common, Console& console);

 private:
  void RefuseMixedFlags(const Common& common) const;
  void CheckFiles(const Workspace& workspace) const;
  int RunSensitivity(const Workspace& workspace, const Context& context, const Common& common, Console& console) const;
  int Try(const Workspace& workspace, const Context& context, const Common& common, Selection& selection,
          Console& console) const;

  bool generate_ = false, sensitivity_ = false, list_ = false, export_ = false, github_ = false;
  std::optional<std::string> plan_to_write_, report_;
  SiteChoice choice_;
  GenerateOptions options_;
  const std::int64_t start_us_ = NowMicroseconds();
};

}  // namespace assay
