// A receipt: one review_receipt record, signed, in a block of its own.
#pragma once

#include "records/trust_kinds.h"
#include "tools/assay/evidence/seal.h"

namespace assay {

inline constexpr std::size_t kMaxFindingBytes = 1000;

// Eight hex digits. A finding that is raised again has a new id, which no earlier receipt closes.
std::string FindingId(const records::ReviewReceipt& receipt, const std::string& finding);

std::string WriteReceipt(const Seal& seal);

// Adds those in the text that `into` lacks, and refuses a damaged one. It checks no signature.
void FindReceipts(std::string_view text, const std::string& file, std::size_t& room, std::vector<Seal>& into);

// The same for files, where "-" is standard input.
std::vector<Seal> ReadReceipts(const Strings& files, std::vector<Seal> into = {});

}  // namespace assay
