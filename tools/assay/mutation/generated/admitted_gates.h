// The gates of a campaign that tries each change against all of them: which can run here, and in which builds.
#pragma once

#include "tools/assay/mutation/generated/site_trial.h"

namespace assay {

class AdmittedGates {
 public:
  // With `need_build`, a gate that has no `build` cannot run.
  AdmittedGates(const Context& context, const Gates& gates, bool need_build);

  // One key covers all the gates.
  const RunKey& key() const { return key_; }
  // The gates of a stage share one build on one machine.
  std::vector<Gates> Stages() const;
  // What is known of a change to this file before any gate runs. One that cannot run might have caught it.
  SiteTrial Start(const std::string& file) const;

 private:
  void Admit(const Gate& gate, bool need_build);

  const Context& context_;
  RunKey key_;
  Gates ready_;
  std::vector<std::pair<const Gate*, std::string>> unready_;
};

}  // namespace assay
