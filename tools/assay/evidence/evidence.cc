#include "tools/assay/evidence/evidence.h"

#include <algorithm>

#include "records/trust_kinds.h"

namespace assay {
namespace {

template <class R>
void WriteEach(const std::vector<R>& all, std::string& text) {
  for (const R& record : all) {
    text += records::Write(record) + "\n";
  }
}

// A gate's mutants follow its results. They repeat its digest, which packs to almost nothing when it is that near.
void WriteResultsWithMutants(const Evidence& evidence, std::string& text) {
  std::map<std::string, std::string> mutant_lines;
  for (const MutantResult& mutant : evidence.mutants) {
    mutant_lines[mutant.gate] += records::Write(mutant) + "\n";
  }
  for (const GateResult& result : evidence.results) {
    text += records::Write(result) + "\n";
    text += std::exchange(mutant_lines[result.gate], "");
  }
  for (const auto& item : mutant_lines) {
    text += item.second;
  }
}

template <class R>
bool ReadInto(std::vector<R>& all, std::string_view kind, std::string_view line) {
  if (kind == R::kKind.name) {
    all.push_back(records::Read<R>(line));
  }
  return kind == R::kKind.name;
}

}  // namespace

std::string Evidence::Payload() const {
  std::string text;
  WriteResultsWithMutants(*this, text);
  WriteEach(proofs, text);
  WriteEach(lapses, text);
  WriteEach(trees, text);
  WriteEach(comparisons, text);
  WriteEach(changed_kernels, text);
  for (const std::string& line : measurements) {
    text += line + "\n";
  }
  return text;
}

void Evidence::AddPayload(std::string_view payload) {
  for (const std::string_view line : Split(payload, '\n')) {
    const std::string kind = records::KindOfLine(line);
    const bool ours = ReadInto(results, kind, line) || ReadInto(mutants, kind, line) || ReadInto(proofs, kind, line) ||
                      ReadInto(lapses, kind, line) || ReadInto(trees, kind, line) ||
                      ReadInto(comparisons, kind, line) || ReadInto(changed_kernels, kind, line);
    if (!ours) {
      measurements.emplace_back(line);
    }
  }
  block_ends.push_back(results.size());
}

std::map<std::string, Results> Evidence::ResultsByGate() const {
  std::map<std::string, Results> by_gate;
  for (const GateResult& result : results) {
    by_gate[result.gate].push_back(&result);
  }
  return by_gate;
}

std::size_t Evidence::BlockOf(const GateResult* result) const {
  const auto index = static_cast<std::size_t>(result - results.data());
  return std::ranges::upper_bound(block_ends, index) - block_ends.begin();
}

bool IsBlockKind(std::string_view kind) {
  return Has({GateResult::kKind.name, MutantResult::kKind.name, records::FailFirst::kKind.name,
              EvidenceStatus::kKind.name, records::EvidenceTree::kKind.name, records::PayloadSignature::kKind.name,
              records::KernelCoverage::kKind.name, records::KernelUse::kKind.name},
             kind);
}

}  // namespace assay
