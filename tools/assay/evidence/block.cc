#include "tools/assay/evidence/block.h"

#include "records/trust_kinds.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/evidence/ssh.h"
#include "tools/assay/evidence/table.h"

namespace assay {
namespace {

std::string TableOf(int version, const Evidence& evidence, const std::string& key) {
  if (version == 1) {
    return RenderTable(evidence);
  }
  return version == 2 ? RenderTableTwo(evidence, key) : RenderTableThree(evidence, key);
}

// Of the oldest version that has the newest one's table, so that an older assay reads all that it can.
std::string WriteSealed(const Seal& seal) {
  Evidence as_read;  // Writing may mend text that is not UTF-8.
  as_read.AddPayload(seal.body);
  const std::string table = TableOf(kEvidenceForm.newest, as_read, seal.key);
  int version = 1;
  while (TableOf(version, as_read, seal.key) != table) {
    ++version;
  }
  return Wrap(kEvidenceForm, version, table, seal.Payload());
}

}  // namespace

std::string WriteBlock(const std::string& table, const std::string& payload) {
  return Wrap(kEvidenceForm, 1, table, payload);
}

std::string WriteBlock(const Evidence& evidence) { return WriteSealed({evidence.Payload()}); }

std::string WriteSignedBlock(const Evidence& evidence, const std::string& key_file) {
  return WriteSealed(Sign(evidence.Payload(), records::Purpose::kEvidence, key_file));
}

Evidence BlockReader::Read(const BlockText& block) {
  Evidence evidence;
  Unwrap(block, kEvidenceForm, room_, [&](int version, const std::string& payload) {
    const Seal seal = version == 1 ? Seal{payload} : Seal::Of(payload);
    evidence.AddPayload(seal.body);
    if (!seal.key.empty()) {
      evidence.seals.push_back(seal);
    }
    return TableOf(version, evidence, seal.key);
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
