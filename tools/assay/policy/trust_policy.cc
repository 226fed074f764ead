#include "tools/assay/policy/trust_policy.h"

#include <algorithm>

#include "tools/assay/policy/ssh.h"

namespace assay {

using records::Purpose;
using records::SignatureStatus;
using records::Trust;

Policy::Policy(const Git& git, const Sides& sides) {
  const std::string& trusted = sides.base ? sides.base->commit : sides.head.commit;
  const Config& at_head = sides.head.config;
  const Config& at_base = sides.base ? sides.base->config : at_head;
  settings_ = {at_base.trust.signers.empty() ? at_head.trust.signers : at_base.trust.signers,
               at_base.trust.require_signature || at_head.trust.require_signature,
               std::max(at_base.trust.quorum, at_head.trust.quorum)};
  signers_ = Signers::At(git, trusted, at_base);
  unknown_ = at_base.trust.signers.empty()
                 ? fmt::format("{} names no `signers`", sides.base ? "the base" : kConfigName)
                 : fmt::format("{} at {} {}", at_base.trust.signers, trusted.substr(0, 12),
                               signers_.lines().empty() ? "is absent or has no key" : "does not allow it");
  if (!sides.base || at_head.trust.signers.empty()) {
    return;
  }
  Signers now = Signers::At(git, sides.head.commit, at_head);
  if (now.Text() != Signers::At(git, sides.Start().commit, sides.Start().config).Text()) {
    edited_ = std::move(now);
  }
}

SignatureStatus Policy::NotAllowed(const Seal& seal, Purpose purpose) const {
  // Time closes no must-fix. The signer's own clock will do here, since a withdrawn key passes nothing.
  if (purpose == Purpose::kReview) {
    const std::int64_t made_us = records::Read<records::ReviewReceipt>(seal.body).made_us;
    if (const std::optional<std::string> name = AllowedAs(seal, purpose, signers_, made_us)) {
      return {
          .status = Trust::kWithdrawn, .signer = Printable(signers_.Holder(*name)), .reason = "it has expired since"};
    }
  }
  if (std::ranges::count(signers_.lines(), seal.key, &SignerLine::key) == 0) {
    return {.status = Trust::kUnknown, .reason = unknown_};
  }
  return {.status = Trust::kUnknown,
          .reason = fmt::format("{} to sign for assay-{} now; see the options on its line", unknown_, Name(purpose))};
}

SignatureStatus Policy::CheckOne(const Seal& seal, Purpose purpose) const {
  if (!IsGenuine(seal, purpose)) {
    return {.status = Trust::kInvalid, .reason = "the signature does not match what it signs"};
  }
  const std::optional<std::string> name = AllowedAs(seal, purpose, signers_);
  if (!name) {
    return NotAllowed(seal, purpose);
  }
  const std::string holder = Printable(signers_.Holder(*name));
  if (edited_ && !AllowedAs(seal, purpose, *edited_)) {
    return {.status = Trust::kWithdrawn, .signer = holder, .reason = "the change's own signers do not allow it"};
  }
  return {.status = Trust::kTrusted, .signer = holder};
}

std::vector<SignatureStatus> Policy::Check(const std::vector<Seal>& seals, Purpose purpose) const {
  constexpr std::size_t kMost = 500;
  if (seals.size() > kMost) {
    throw Refused(fmt::format("more than {} signatures on {}", kMost, Name(purpose)));
  }
  std::vector<SignatureStatus> statuses;
  for (const Seal& seal : seals) {
    try {
      statuses.push_back(CheckOne(seal, purpose));
    } catch (const NotMeasured& error) {
      statuses.push_back({.status = Trust::kUnchecked, .reason = error.what()});
    }
    statuses.back().purpose = purpose;
    statuses.back().key = Printable(Cut(seal.key, 100));
  }
  return statuses;
}

}  // namespace assay
