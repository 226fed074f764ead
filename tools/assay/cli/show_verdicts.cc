#include "tools/assay/cli/show_verdicts.h"

#include <algorithm>

#include "tools/assay/cli/shared.h"

namespace assay {

void EmitVerification(const TrustedVerification& found, bool has_base, Console& console) {
  if (has_base && !found.gates.diff_known) {
    console.Remark(
        "note: the base and the head have no common commit here, so no gate is unaffected; fetch more history");
  }
  if (!has_base && !found.signatures.empty()) {
    console.Remark("note: without --base the head names its own signers, and may have added any key");
  }
  for (const EvidenceStatus& status : found.gates.statuses) {
    console.Emit(status);
  }
  for (const records::SignatureStatus& status : found.signatures) {
    console.Emit(status);
  }
  if (found.gates.kernels) {
    console.Emit(*found.gates.kernels);
  }
  if (found.review) {
    console.Emit(*found.review);
  }
}

void ShowReport(const VerifyReport& report, const std::string& total, Console& console) {
  std::size_t width = 0;
  for (const VerifyReport::Line& line : report.lines) {
    width = std::max(width, line.subject.size());
  }
  for (const auto& [word, subject, why, verdict] : report.lines) {
    console.Row({word, subject, why}, {12, width}, word, verdict);
  }
  console.Say(total);
  for (const std::string& step : report.next) {
    console.Say("next: " + step);
  }
}

void ShowProof(const records::FailFirst& proof, Console& console) {
  const std::string word(Name(proof.verdict));
  console.Emit(proof);
  console.Row({word, proof.gate, proof.reason}, {12}, word, proof.verdict);
  if (!proof.failed_before.empty()) {
    console.Say("    failed before: " + Some(proof.failed_before, 10));
  }
  if (proof.verdict != Verdict::kPass && !proof.log.empty()) {
    console.Say("    log: " + Near(proof.log));
  }
}

}  // namespace assay
