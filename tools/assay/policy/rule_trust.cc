// Ways in which more people's word, or less of it, comes to be enough.
#include <algorithm>

#include "tools/assay/policy/change.h"
#include "tools/assay/policy/signers.h"

namespace assay {

void AuditTrust(const AuditedChange& change, Concerns& concerns) {
  const TrustSettings &before = change.before.trust, &after = change.after.trust;
  if (before.require_signature && !after.require_signature) {
    concerns.push_back({"requirement_dropped", "require_signature", "it is no longer set"});
  }
  if (after.quorum < before.quorum) {
    concerns.push_back({"quorum_lowered", "quorum", fmt::format("it goes from {} to {}", before.quorum, after.quorum)});
  }
  if (!before.signers.empty() && after.signers.empty()) {
    concerns.push_back({"requirement_dropped", "signers", "it is no longer set, so no dissent is heard"});
    return;
  }

  // The lists are compared, wherever each side keeps its own.
  const Signers was = Signers::At(change.git, change.from, change.before);
  const Signers is = Signers::At(change.git, change.to, change.after);
  const auto lacks = [](const Signers& signers, const SignerLine& line) {
    return std::ranges::count(signers.lines(), line.grant, &SignerLine::grant) == 0;
  };
  for (const SignerLine& line : is.lines()) {
    if (!lacks(was, line)) {
      continue;
    }
    concerns.push_back({"signer_added",
                        line.names.front(),
                        fmt::format("{} now allows: {}", after.signers, line.grant),
                        {},
                        !before.signers.empty()});
  }
  for (const SignerLine& line : was.lines()) {
    if (!lacks(is, line)) {
      continue;
    }
    concerns.push_back({"signer_removed",
                        line.names.front(),
                        "a key of theirs is gone or altered, and its open findings may go with it",
                        {},
                        false});
  }
}

}  // namespace assay
