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

// `to_be_signed` is the payload of one of the blocks. It passes no gate that needs a signature, but what it shows is
// not among the lacks, since signing it is all that is left to do.
TrustedVerification VerifyWithTrust(const Git& git, const Evidence& evidence, const std::string& head,
                                    const std::optional<std::string>& base, bool require_signature = false,
                                    std::string_view to_be_signed = {});

}  // namespace assay
