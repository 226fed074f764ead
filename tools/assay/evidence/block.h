// The evidence block: a table for people and the same records, packed, for `assay verify`.
#pragma once

#include "tools/assay/evidence/envelope.h"
#include "tools/assay/evidence/evidence.h"

namespace assay {

// In the lowest version that shows all of it, so that older readers read what they can.
std::string WriteBlock(const Evidence& evidence);
std::string WriteSignedBlock(const Evidence& evidence, const std::string& key_file);

// A block of version 1 from its parts, which need not agree.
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
