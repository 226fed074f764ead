#include "tools/assay/evidence/block.h"

#include "tools/assay/evidence/old_tables.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/evidence/table.h"

namespace assay {

std::string WriteBlock(const std::string& table, const std::string& payload) {
  return Wrap(kEvidenceForm, kEvidenceForm.newest, table, payload);
}

std::string WriteSealedBlock(const Seal& seal) {
  Evidence as_read;  // Writing may mend text that is not UTF-8.
  as_read.AddPayload(seal.body);
  return WriteBlock(RenderTable(std::move(as_read), seal.key), seal.Payload());
}

std::string WriteBlock(const Evidence& evidence) { return WriteSealedBlock({evidence.Payload()}); }

Evidence BlockReader::Read(const BlockText& block) {
  Evidence evidence;
  Unwrap(block, kEvidenceForm, room_, [&](int version, const std::string& payload) {
    const Seal seal = version == 1 ? Seal{payload} : Seal::Of(payload);
    evidence.AddPayload(seal.body);
    if (!seal.key.empty()) {
      evidence.seals.push_back(seal);
    }
    return version == kEvidenceForm.newest ? RenderTable(evidence, seal.key)
                                           : RenderOldTable(version, evidence, seal.key);
  });
  return evidence;
}

void BlockReader::ReadAll(std::string_view text, const std::string& file, Evidence& into) {
  EachBlock(text, kEvidenceForm, file, [&](const BlockText& block) {
    const Evidence evidence = Read(block);
    into.AddPayload(evidence.Payload());
    into.seals.insert(into.seals.end(), evidence.seals.begin(), evidence.seals.end());
  });
  FindReceipts(text, file, room_, into.receipts);
}

}  // namespace assay
