// Whose word counts for a change, and how much of it is needed: the stricter of what its base and its head say.
#pragma once

#include "records/trust_kinds.h"
#include "tools/assay/evidence/seal.h"
#include "tools/assay/policy/sides.h"
#include "tools/assay/policy/signers.h"

namespace assay {

class Policy {
 public:
  // With no base, the head alone decides.
  Policy(const Git& git, const Sides& sides);

  bool has_signers() const { return !settings_.signers.empty(); }
  bool require_signature() const { return settings_.require_signature; }
  std::int64_t quorum() const { return settings_.quorum; }

  // In the order of the seals. Refuses more than 500.
  std::vector<records::SignatureStatus> Check(const std::vector<Seal>& seals, records::Purpose purpose) const;

 private:
  records::SignatureStatus CheckOne(const Seal& seal, records::Purpose purpose) const;
  records::SignatureStatus NotAllowed(const Seal& seal, records::Purpose purpose) const;

  TrustSettings settings_;
  Signers signers_;
  std::optional<Signers> edited_;  // The head's, where the change edits them. They can only withdraw a key.
  std::string unknown_;            // Why a key that is not among the signers is not trusted.
};

}  // namespace assay
