// The evidence block: a table for people and the same records, packed, for `assay verify`. A reader renders
// the table again from the records and compares, so what people read is what the program decides on.
#pragma once

#include "tools/assay/evidence/envelope.h"
#include "tools/assay/evidence/evidence.h"

namespace assay {

// These write the newest version, and every record as it is. publish.h prepares records for other people's eyes.
std::string WriteBlock(const Evidence& evidence);
std::string WriteSealedBlock(const Seal& seal);

// A block from its parts, which need not agree.
std::string WriteBlock(const std::string& table, const std::string& payload);

class BlockReader {
 public:
  // Refuses a block that is cut short, fails its checksum, or whose table is not its payload's. It checks no signature.
  Evidence Read(const BlockText& block);

  // Adds every block and receipt in the text to `into`. A refusal names `file` and the line.
  void ReadAll(std::string_view text, const std::string& file, Evidence& into);

 private:
  std::size_t room_ = kMaxPayloadBytes;
};

}  // namespace assay
