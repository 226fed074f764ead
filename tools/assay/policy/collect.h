// `assay evidence`: the stored results that speak for the working tree, as one block.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

inline constexpr std::size_t kMaxBlockCharacters = 60'000;

// Without its trees. A gate with no result on these inputs brings its latest, marked stale.
Evidence CollectEvidence(const Workspace& workspace, const Snapshot& snapshot, const std::vector<const Gate*>& gates);

// Adds the trees and writes the block, signed if there is a key. Detail is given up until it is shorter than
// `most_characters`; verdicts never are.
std::string FitBlock(const Workspace& workspace, const Snapshot& snapshot, const Evidence& evidence,
                     std::size_t most_characters, const std::optional<std::string>& key_file = {});

// The text with `block` in the place of the earlier blocks, or else at its end. A quoted block stays, and so does one
// that holds, on the current inputs, a failure, a gate, a kind of card, a mutant or a signer that the new one lacks.
std::string UpdateBody(const std::string& body, const std::string& block, const Workspace& workspace,
                       const Snapshot& snapshot);

}  // namespace assay
