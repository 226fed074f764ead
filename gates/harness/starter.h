// What the gates of `assay init` have in common.
#pragma once

#include "gates/harness/support.h"

namespace assay::test {

class WithInit : public InProject {
 public:
  // Each gate as NAME:GPUS.
  std::string Gates(const std::string& before) {
    Strings gates;
    Must(before);
    for (const auto& gate : Run("assay list --json").All<records::GateInfo>())
      gates.push_back(fmt::format("{}:{}", gate.gate, gate.gpus));
    return Join(gates, " ");
  }

  std::string InitAndRun(const std::string& gate = "") {
    Must(kInit);
    return Said(RunGate(gate));
  }

  static constexpr const char* kInit = "rm -f assay.toml; assay init";
  static constexpr const char* kTakeOffers = R"(sed -i '/^# \[gate/,/^$/s/^# //' assay.toml)";
};

}  // namespace assay::test
