// The evidence block: a table for people and the same records, packed, for `assay verify`. docs/evidence.md has the
// form.
#pragma once

#include "tools/assay/base/files.h"
#include "tools/assay/evidence/evidence.h"

namespace assay {

inline constexpr std::size_t kMaxBodyBytes = 16 * kMiB;
inline constexpr std::size_t kMaxPayloadBytes = 8 * kMiB;  // Unpacked, over all the blocks that one reader reads.

std::string WriteBlock(const Evidence& evidence);

// A block from its parts, which need not agree.
std::string WriteBlock(const std::string& table, const std::string& payload);

struct BlockText {
  std::string_view text;  // From its first line to its last, or to where the next block or the text ends.
  std::size_t line = 0;
  bool quoted = false, whole = false;
};

// Blocks may stand among prose, indented or quoted with `>`, with any line ends.
std::vector<BlockText> FindBlocks(std::string_view text);

class BlockReader {
 public:
  // Refuses a block that is cut short, fails its checksum, or whose table is not its payload's.
  Evidence Read(const BlockText& block);

  // Adds every block in the text to `into`. A refusal names `file` and the line.
  void ReadAll(std::string_view text, const std::string& file, Evidence& into);

 private:
  std::string Unpack(const BlockText& block);

  std::size_t room_ = kMaxPayloadBytes;
};

}  // namespace assay
