// ssh-keygen -Y. Each purpose has its own namespace, so a signature on evidence is never one on a review.
// These throw NotMeasured where ssh-keygen is not installed.
#pragma once

#include "records/trust_kinds.h"
#include "tools/assay/evidence/seal.h"
#include "tools/assay/policy/signers.h"

namespace assay {

// Through pipes: given a file, ssh-keygen may keep an older FILE.sig and still exit 0.
Seal Sign(std::string body, records::Purpose purpose, const std::string& key_file);

// Whether the key that the seal names made its signature, over its body.
bool IsGenuine(const Seal& seal, records::Purpose purpose);

// The name under which the signers accept the seal: now, or at a time in microseconds since 1970.
std::optional<std::string> AllowedAs(const Seal& seal, records::Purpose purpose, const Signers& signers,
                                     std::optional<std::int64_t> at_us = std::nullopt);

}  // namespace assay
