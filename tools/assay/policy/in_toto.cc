#include "tools/assay/policy/in_toto.h"

#include <nlohmann/json.hpp>

#include "tools/assay/config/config.h"

namespace assay {

std::string InTotoStatement(const Git& git, const Verification& verification) {
  using Json = nlohmann::ordered_json;
  const auto object = [&](const std::string& suffix) {
    const Captured found = git.Try({"rev-parse", "--verify", "--quiet", verification.head + suffix});
    if (found.code != 0) {
      throw Refused(fmt::format("the head has no {}, which a statement names", kConfigName));
    }
    return std::string(Trim(found.out));
  };
  Strings passed, warned, failed;
  Json statuses = Json::object();
  for (const EvidenceStatus& gate : verification.statuses) {
    const bool ran = gate.status == Status::kFresh || gate.status == Status::kCarried;
    (!ran ? failed : gate.earlier_failures > 0 ? warned : passed).push_back(gate.gate);
    statuses[gate.gate] = Name(gate.status);
  }
  if (verification.kernels && verification.kernels->verdict != Verdict::kPass) {
    failed.emplace_back("(kernels)");
  }
  const char* result = !failed.empty() || statuses.empty() ? "FAILED" : warned.empty() ? "PASSED" : "WARNED";
  const Json subject = {{"digest", {{"gitCommit", verification.head}, {"gitTree", object("^{tree}")}}}};
  const Json config = {{"name", kConfigName},
                       {"digest", {{"gitBlob", object(fmt::format(":./{}", kConfigName))}}},
                       {"annotations", {{"assayStatuses", statuses}}}};
  const Json statement = {{"_type", "https://in-toto.io/Statement/v1"},
                          {"subject", Json::array({subject})},
                          {"predicateType", "https://in-toto.io/attestation/test-result/v0.1"},
                          {"predicate",
                           {{"result", result},
                            {"configuration", Json::array({config})},
                            {"passedTests", passed},
                            {"warnedTests", warned},
                            {"failedTests", failed}}}};
  return statement.dump(2) + "\n";
}

}  // namespace assay
