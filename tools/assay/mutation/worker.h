// One worker of curated mutants or of `prove`: a copy of its own, in which a change is files laid over the snapshot.
#pragma once

#include "tools/assay/mutation/tester.h"

namespace assay {

class CopyWorker {
 public:
  CopyWorker(const Context& context, MutantTester& tester, int index);

  // The gate on the snapshot with `ground` over it. The latest answer is remembered.
  const RunResult& Baseline(const Gate& gate, const Overlay& ground = {});
  // After a baseline that passed: the same gate with `change` on top.
  Trial Test(const Overlay& change, const fs::path& logs);

 private:
  MutantTester& tester_;

  const std::unique_ptr<Sandbox> sandbox_;
  RunRequest ground_;
  RunResult baseline_;
};

// The verdict of a baseline, and for anything but a pass, why.
Verdict VerdictOfBaseline(const Gate& gate, const RunResult& baseline);
std::string WhyBaselineFailed(const Gate& gate, const RunResult& baseline);

}  // namespace assay
