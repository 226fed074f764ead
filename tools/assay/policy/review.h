// What receipts say about one content, as a pure decision.
#pragma once

#include "records/trust_kinds.h"
#include "tools/assay/evidence/seal.h"

namespace assay {

struct Review {
  records::ReviewReceipt receipt;
  records::SignatureStatus signature;
};

// Whether what it holds against a content counts: its key is trusted or withdrawn.
bool Heard(const Review& review);

// Each receipt with the status at its place.
std::vector<Review> Reviews(const std::vector<Seal>& receipts, const std::vector<records::SignatureStatus>& statuses);

// Each signer's latest review of the tree. Those of a withdrawn key are among them, but its pass does not
// take the place of what a trusted key of that signer says.
std::vector<const Review*> LatestReviews(const std::vector<Review>& reviews, const std::string& tree);

// A withdrawn key can still dissent, so that no change silences its reviewer. It cannot pass or close anything.
records::ReviewStatus WeighReviews(const std::vector<Review>& reviews, const std::string& tree, std::int64_t quorum);

}  // namespace assay
