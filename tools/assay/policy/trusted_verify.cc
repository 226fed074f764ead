#include "tools/assay/policy/trusted_verify.h"

#include <algorithm>

#include "tools/assay/policy/review.h"
#include "tools/assay/policy/trust_policy.h"

namespace assay {
namespace {

using records::Purpose;

// A gate passes only if it does both on everything that is shown and on the signed part alone. So an unsigned block can
// show a failure, and can neither pass a gate nor answer a signed failure.
void Demand(const EvidenceStatus& vouched, EvidenceStatus& shown) {
  const std::int64_t earlier_failures = shown.earlier_failures;
  const bool passes = VerdictOf(shown.status) == Verdict::kPass;
  if (vouched.status == Status::kFailed || (passes && VerdictOf(vouched.status) == Verdict::kPass)) {
    shown = vouched;
    shown.earlier_failures = std::max(earlier_failures, vouched.earlier_failures);
  } else if (passes) {
    shown.status = Status::kMissing;
    shown.reason = "its pass lacks a trusted signature";
  }
}

// Likewise, an unsigned block can show that a kernel lacks a launch, and cannot show a launch.
void Demand(const std::optional<records::KernelCheck>& vouched, std::optional<records::KernelCheck>& shown) {
  const bool passes = !shown || shown->verdict == Verdict::kPass;
  if (passes && vouched && vouched->verdict != Verdict::kPass) {
    shown = {.reason = "in the signed blocks, " + vouched->reason, .compared = shown && shown->compared};
  }
}

// A failure that only an unsigned block shows stays among the lacks. Otherwise the signed part lacks no less than all.
void AddLacks(const std::vector<Lack>& vouched, std::vector<Lack>& shown) {
  for (const Lack& lack : vouched) {
    const auto same = std::ranges::find(shown, lack.gate, &Lack::gate);
    if (same == shown.end()) {
      shown.push_back(lack);
    } else if (!same->failed) {
      *same = lack;
    }
  }
}

}  // namespace

TrustedVerification VerifyWithTrust(const Git& git, const Evidence& evidence, const std::string& head,
                                    const std::optional<std::string>& base, bool require_signature,
                                    std::string_view to_be_signed) {
  const Sides sides = ReadSides(git, head, base);
  TrustedVerification result{Verify(git, evidence, sides)};
  const std::string& commit = result.gates.head;
  const Policy policy(git, sides);
  result.signatures = policy.Check(evidence.seals, Purpose::kEvidence);
  // What a broken signature covers must not pass as if it had never been signed.
  result.signature_required =
      require_signature || policy.require_signature() ||
      std::ranges::count(result.signatures, records::Trust::kInvalid, &records::SignatureStatus::status) > 0;
  if (result.signature_required) {
    Evidence vouched;
    for (std::size_t i = 0; i < evidence.seals.size(); ++i) {
      if (result.signatures[i].status == records::Trust::kTrusted) {
        vouched.AddPayload(evidence.seals[i].body);
      }
    }
    Verification trusted = Verify(git, vouched, sides);
    for (std::size_t i = 0; i < trusted.statuses.size(); ++i) {
      Demand(trusted.statuses[i], result.gates.statuses.at(i));
    }
    Demand(trusted.kernels, result.gates.kernels);
    if (!to_be_signed.empty()) {
      vouched.AddPayload(to_be_signed);
      trusted = Verify(git, vouched, sides);
    }
    AddLacks(trusted.lacks, result.gates.lacks);
  }

  const std::vector<records::SignatureStatus> reviewers = policy.Check(evidence.receipts, Purpose::kReview);
  result.signatures.insert(result.signatures.end(), reviewers.begin(), reviewers.end());
  if (policy.quorum() > 0 || (policy.has_signers() && !reviewers.empty())) {
    result.review = WeighReviews(Reviews(evidence.receipts, reviewers), TreeId(git.TreeOf(commit)), policy.quorum());
  }
  return result;
}

}  // namespace assay
