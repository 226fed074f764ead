// `assay verify` whole: the gates, whose word their results are, and the reviews.
#pragma once

#include "records/trust_kinds.h"
#include "tools/assay/policy/verify.h"

namespace assay {

struct TrustedVerification {
  Verification gates;  // Where a signature is required, a pass that no trusted key signed is `missing`.
  std::vector<records::SignatureStatus> signatures;
  std::optional<records::ReviewStatus> review;  // When there is a quorum, or there are signers and receipts.
  bool signature_required = false;
};

TrustedVerification VerifyWithTrust(const Git& git, const Evidence& evidence, const std::string& head,
                                    const std::optional<std::string>& base, bool require_signature = false);

}  // namespace assay
