#include "tools/assay/policy/verify_report.h"

#include <algorithm>
#include <map>

#include "tools/assay/base/redact.h"
#include "tools/assay/coverage/changes.h"

namespace assay {
namespace {

using records::Trust;

std::string Why(const EvidenceStatus& status) {
  Strings remarks;
  if (status.narrowed) {
    remarks.emplace_back("narrowed");
  }
  if (status.earlier_failures > 0) {
    remarks.push_back(Count(status.earlier_failures, "earlier failure"));
  }
  if (!status.card.empty()) {
    remarks.push_back(status.card);
  }
  return status.reason + (remarks.empty() ? "" : " (" + Join(remarks, "; ") + ")");
}

// The commands that would bring the results that are lacking.
Strings CommandsToRun(const std::vector<Lack>& lacks) {
  std::string gates;
  std::string mutate_flags;
  bool needs_other_card = false;
  Strings commands;
  for (const Lack& lack : lacks) {
    if (lack.strict_seed) {
      commands.push_back(fmt::format("assay run {} --strict-seed {}", lack.gate, *lack.strict_seed));
    } else if (lack.result) {
      gates += " " + lack.gate;
    }
    if (lack.first_patch) {
      commands.push_back("assay mutate --new NAME --gate " + lack.gate);
    }
    if (lack.first_patch || !lack.mutants.empty()) {
      mutate_flags += " --gate " + lack.gate;
    }
    needs_other_card = needs_other_card || lack.no_card || !lack.computes.empty();
  }
  if (!gates.empty()) {
    commands.push_back("assay run" + gates + (needs_other_card ? " --on HOST" : ""));
  }
  if (!mutate_flags.empty()) {
    commands.push_back("assay mutate" + mutate_flags);
  }
  return commands;
}

// Empty when no command would help.
std::string CommandToMend(const TrustedVerification& found, const std::string& publish) {
  Strings commands = CommandsToRun(found.gates.lacks);
  if (found.gates.kernels && !found.gates.kernels->compared) {
    commands.push_back("assay kernels --since " + found.gates.base.substr(0, 12));
  }
  const bool lacks_signature = found.signature_required &&
                               std::ranges::count(found.gates.statuses, Status::kMissing, &EvidenceStatus::status) > 0;
  if (!publish.empty() && (lacks_signature || !commands.empty())) {
    commands.push_back(publish + (found.signature_required ? " --sign KEY" : ""));
  }
  return Join(commands, " && ");
}

VerifyReport OnGates(const std::vector<EvidenceStatus>& statuses, bool approved) {
  if (statuses.empty()) {
    return {.total = "no gate is required"};
  }
  VerifyReport report{.verdict = Verdict::kPass};
  std::map<std::pair<Verdict, std::string>, int> counts;
  for (const EvidenceStatus& status : statuses) {
    const std::string word(Name(status.status));
    const Verdict verdict = approved && status.status == Status::kRetired ? Verdict::kPass : VerdictOf(status.status);
    report.lines.push_back({word, status.gate, Why(status), verdict});
    report.verdict = Worst(report.verdict, verdict);
    ++counts[{verdict, word}];
  }
  Strings totals;
  for (const auto& [kind, count] : counts) {
    totals.push_back(fmt::format("{} {}", count, kind.second));
  }
  report.total = Join(totals);
  return report;
}

void AddKernels(const records::KernelCheck& check, VerifyReport& report) {
  const std::string why = Redactor(CurrentEnv()).All(check.reason);
  report.lines.push_back({std::string(Name(check.verdict)), "(kernels)", why, check.verdict});
  report.verdict = Worst(report.verdict, check.verdict);
  report.total += fmt::format("; kernels: {}", Name(check.verdict));
  if (check.compared && check.verdict != Verdict::kPass) {
    report.next.emplace_back(kHowToLaunch);
  }
}

// A key that is not trusted fails nothing by itself. An invalid signature does.
void AddSignature(const records::SignatureStatus& status, VerifyReport& report) {
  Verdict verdict = status.status == Trust::kTrusted ? Verdict::kPass : Verdict::kNotMeasured;
  if (status.status == Trust::kInvalid) {
    verdict = report.verdict = Verdict::kFail;
    report.total += "; an invalid signature";
  }
  const std::string why = fmt::format("{}{}{}", status.signer.empty() ? "" : status.signer + ", ", status.key,
                                      status.reason.empty() ? "" : ": " + status.reason);
  report.lines.push_back(
      {std::string(Name(status.status)), fmt::format("({} key)", Name(status.purpose)), why, verdict});
}

void AddReview(const records::ReviewStatus& review, const std::string& head, VerifyReport& report) {
  const std::string why = Redactor(CurrentEnv()).All(review.reason);
  report.lines.push_back({std::string(Name(review.verdict)), "(review)", why, review.verdict});
  report.verdict = Worst(report.verdict, review.verdict);
  report.total += fmt::format("; review: {}", Name(review.verdict));
  if (review.verdict != Verdict::kPass) {
    report.next.push_back(fmt::format("a reviewer runs assay attest --sign KEY --verdict pass --head {}{}",
                                      head.substr(0, 12), review.open.empty() ? "" : " --closes ID"));
  }
}

}  // namespace

VerifyReport ReportOn(const TrustedVerification& found, bool approved, const std::string& publish) {
  VerifyReport report = OnGates(found.gates.statuses, approved);
  if (const std::string commands = CommandToMend(found, publish); !commands.empty()) {
    report.next.push_back(commands);
  }
  if (found.gates.kernels) {
    AddKernels(*found.gates.kernels, report);
  }
  for (const records::SignatureStatus& status : found.signatures) {
    AddSignature(status, report);
  }
  if (found.review) {
    AddReview(*found.review, found.gates.head, report);
  }
  return report;
}

VerifyReport ReportOnRefusal(const Refused& error) {
  const std::string why = Redactor(CurrentEnv()).All(error.what());
  return {.lines = {{"refused", "(input)", why, Verdict::kNotMeasured}}, .total = "refused"};
}

}  // namespace assay
