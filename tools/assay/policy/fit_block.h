// `assay evidence`, second step: results as a block that fits in a pull request and is safe to paste there.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Adds the trees and writes the block, signed if there is a key. Detail is given up until it is shorter than
// `most_characters`; verdicts never are.
std::string FitBlock(const Workspace& workspace, const Snapshot& snapshot, const Evidence& evidence,
                     std::size_t most_characters, const std::optional<std::string>& key_file = {});

// The same, but gives nothing where FitBlock refuses results that do not fit.
std::optional<std::string> TryToFitBlock(const Workspace& workspace, const Snapshot& snapshot, const Evidence& evidence,
                                         std::size_t most_characters, const std::optional<std::string>& key_file);

// Signs what another machine's block holds. Refuses when the signed block is not shorter than `most_characters`.
std::string SignBlock(const Evidence& evidence, std::size_t most_characters, const std::string& key_file);

}  // namespace assay
