// What evidence blocks and receipts have in common: a table for people, then the same records packed in a comment.
// docs/evidence.md has the form.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

inline constexpr std::size_t kMaxBlockCharacters = 60'000;
inline constexpr std::size_t kMaxBodyBytes = 16 * kMiB;
inline constexpr std::size_t kMaxPayloadBytes = 8 * kMiB;  // Unpacked, over all the blocks that one reader reads.

struct BlockForm {
  std::string_view name;  // In its markers.
  int newest;             // Version.
};
inline constexpr BlockForm kEvidenceForm{"evidence", 4}, kReceiptForm{"receipt", 1};

std::string Wrap(const BlockForm& form, int version, const std::string& table, const std::string& payload);

struct BlockText {
  std::string_view text;  // From its first line to its last, or to where the next block or the text ends.
  std::size_t line = 0;
  bool quoted = false, whole = false;
};

// Blocks may stand among prose, indented or quoted with `>`, with any line ends.
std::vector<BlockText> FindBlocks(std::string_view text, const BlockForm& form = kEvidenceForm);

// Calls `read` with each block. A refusal gains `file` and the line.
void EachBlock(std::string_view text, const BlockForm& form, const std::string& file,
               const std::function<void(const BlockText&)>& read);

// Hands the payload to `render`, which returns the table that it stands for. Refuses a block that is cut short, fails
// its checksum or has another table. The payload's size is taken from `room`.
void Unwrap(const BlockText& block, const BlockForm& form, std::size_t& room,
            const std::function<std::string(int version, const std::string& payload)>& render);

}  // namespace assay
