#include "tools/assay/policy/review.h"

#include <algorithm>
#include <map>
#include <set>

#include "tools/assay/evidence/receipt.h"

namespace assay {
namespace {

using records::Trust;

bool Trusted(const Review& review) { return review.signature.status == Trust::kTrusted; }

// Whatever content they were raised on.
Strings OpenFindings(const std::vector<Review>& reviews) {
  std::set<std::string> closed;
  for (const Review& review : reviews) {
    if (Trusted(review)) {
      closed.insert(review.receipt.closes.begin(), review.receipt.closes.end());
    }
  }
  Strings open;
  for (const Review& review : reviews) {
    if (!Heard(review)) {
      continue;
    }
    for (const std::string& finding : review.receipt.must_fix) {
      const std::string id = FindingId(review.receipt, finding);
      if (!closed.contains(id)) {
        open.push_back(Printable(fmt::format("{} ({}): {}", id, review.signature.signer, finding)));
      }
    }
  }
  return open;
}

std::int64_t CountWith(const std::vector<Review>& reviews, Trust trust) {
  return std::ranges::count_if(reviews, [trust](const Review& review) { return review.signature.status == trust; });
}

std::string ReasonOf(const records::ReviewStatus& status, const std::vector<Review>& reviews, const std::string& tree) {
  Strings parts = {fmt::format("{} of {} required reviews passed{}", status.passed.size(), status.quorum,
                               status.passed.empty() ? "" : " (" + Some(status.passed, 10) + ")")};
  if (!status.dissenting.empty()) {
    parts.push_back("failed by " + Some(status.dissenting, 10));
  }
  if (!status.open.empty()) {
    parts.push_back("must fix " + Some(status.open));
  }
  const auto add_receipts = [&](std::int64_t count, const char* what) {
    if (count > 0) {
      parts.push_back(fmt::format("{} {}", Count(count, "receipt"), what));
    }
  };
  const auto is_for_other_content = [&](const Review& review) { return Heard(review) && review.receipt.tree != tree; };
  add_receipts(std::ranges::count_if(reviews, is_for_other_content), "for other content");
  add_receipts(CountWith(reviews, Trust::kUnknown), "of unknown keys ignored");
  add_receipts(CountWith(reviews, Trust::kUnchecked), "not checked");
  return Join(parts, "; ");
}

}  // namespace

bool Heard(const Review& review) { return Trusted(review) || review.signature.status == Trust::kWithdrawn; }

std::vector<Review> Reviews(const std::vector<Seal>& receipts, const std::vector<records::SignatureStatus>& statuses) {
  std::vector<Review> reviews;
  for (std::size_t i = 0; i < receipts.size(); ++i) {
    reviews.push_back({records::Read<records::ReviewReceipt>(receipts[i].body), statuses.at(i)});
  }
  return reviews;
}

std::vector<const Review*> LatestReviews(const std::vector<Review>& reviews, const std::string& tree) {
  const auto order = [](const Review& review) {
    return std::pair(review.receipt.made_us, review.receipt.verdict != Verdict::kPass);
  };
  std::map<std::string, const Review*> by_signer;
  for (const Review& review : reviews) {
    if (!Heard(review) || review.receipt.tree != tree) {
      continue;
    }
    const auto outranks = [&](const Review& other) {
      return Trusted(other) && other.receipt.tree == tree && other.signature.signer == review.signature.signer;
    };
    if (!Trusted(review) && review.receipt.verdict == Verdict::kPass && std::ranges::any_of(reviews, outranks)) {
      continue;
    }
    const Review*& latest = by_signer[review.signature.signer];
    if (latest == nullptr || order(review) > order(*latest)) {
      latest = &review;
    }
  }
  std::vector<const Review*> all;
  for (const auto& item : by_signer) {
    all.push_back(item.second);
  }
  return all;
}

records::ReviewStatus WeighReviews(const std::vector<Review>& reviews, const std::string& tree, std::int64_t quorum) {
  records::ReviewStatus status{.quorum = quorum, .open = OpenFindings(reviews)};
  std::set<std::string> keys;  // Certificates can give one key several names.
  for (const Review* review : LatestReviews(reviews, tree)) {
    if (review->receipt.verdict == Verdict::kFail) {
      status.dissenting.push_back(review->signature.signer);
    }
    if (review->receipt.verdict == Verdict::kPass && Trusted(*review) && keys.insert(review->signature.key).second) {
      status.passed.push_back(review->signature.signer);
    }
  }
  status.reason = ReasonOf(status, reviews, tree);
  const std::int64_t unread = CountWith(reviews, Trust::kUnchecked);
  status.verdict = std::ssize(status.passed) >= quorum && unread == 0 ? Verdict::kPass : Verdict::kNotMeasured;
  if (!status.dissenting.empty() || !status.open.empty()) {
    status.verdict = Verdict::kFail;
  }
  return status;
}

}  // namespace assay
