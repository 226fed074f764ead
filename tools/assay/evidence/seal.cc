#include "tools/assay/evidence/seal.h"

#include "records/trust_kinds.h"

namespace assay {

using records::PayloadSignature;

std::string Seal::Payload() const {
  return key.empty() ? body : body + records::Write(PayloadSignature{key, signature}) + "\n";
}

Seal Seal::Of(const std::string& payload) {
  const std::vector<std::string_view> lines = Split(payload, '\n');
  if (lines.empty() || records::KindOfLine(lines.back()) != PayloadSignature::kKind.name) {
    return {payload};
  }
  const auto last = records::Read<PayloadSignature>(lines.back());
  return {payload.substr(0, lines.back().data() - payload.data()), last.key, last.signature};
}

}  // namespace assay
