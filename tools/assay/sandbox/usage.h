// Turns what a run was seen to use into its key and its description, and checks it against the gate's inputs.
#pragma once

#include "tools/assay/sandbox/checkout.h"

namespace assay {

class UsageCheck {
 public:
  UsageCheck(const Workspace& workspace, const Checkout::Locked& checkout, const RunRequest& request)
      : workspace_(workspace), memory_(checkout.memory), provided_(checkout.provided), request_(request) {}

  // The key that the earlier pass's reads have now. `key` has the parts that are known before building.
  RunKey KeyNow(RunKey key) const;

  // After a run: completes its key, and says what it used. Throws NotMeasured when that was not the tree's code.
  void Describe(const Observation& observation, RunResult& result) const;
  // For a run or a reused pass, from its key. Throws Refused when it rests on a file that is no input of the gate.
  void TraceSources(RunResult& result) const;

 private:
  std::string GapIn(const Observation& observation) const;
  void DescribePrograms(const Observation& observation, Used& used) const;
  void RequireAmongInputs(RunResult& result) const;
  std::string WhyNotAmongInputs(const Strings& sources) const;

  const Workspace& workspace_;
  const BuildMemory& memory_;
  const Provided& provided_;
  const RunRequest& request_;
  const Gate& gate_ = *request_.gate;
  const Versions& versions_ = memory_.versions();
  const Sources& sources_ = versions_.sources();
};

// Whether the kernels that come from this program or library are the tree's.
bool IsOwnProgram(const BuildMemory& memory, const std::string& file);

}  // namespace assay
