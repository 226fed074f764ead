#include "tools/assay/evidence/table.h"

#include <algorithm>

#include "tools/assay/evidence/changed_kernels.h"
#include "tools/assay/evidence/conditions.h"
#include "tools/assay/evidence/gate_rows.h"
#include "tools/assay/evidence/markdown.h"
#include "tools/assay/evidence/measurement.h"
#include "tools/assay/evidence/sections.h"
#include "tools/assay/evidence/sensitivity_section.h"

namespace assay {
namespace {

constexpr int kVersion = 4;

std::string NameList(const NameSet& names) { return Whole(Join({names.begin(), names.end()})); }

Strings ProofAndInputNotes(const Evidence& evidence) {
  Strings notes;
  for (const records::FailFirst& proof : evidence.proofs) {
    notes.push_back(fmt::format("{} fail-first against {}: {}, {}", Whole(proof.gate), Whole(proof.base.substr(0, 12)),
                                Name(proof.verdict), Whole(proof.reason)));
  }
  NameSet untracked;
  for (const GateResult& result : evidence.results) {
    untracked.insert(result.untracked.begin(), result.untracked.end());
  }
  const bool shortened = untracked.erase(kMoreNames) > 0;
  if (!untracked.empty()) {
    notes.push_back("Untracked inputs: " + NameList(untracked) + (shortened ? " and more" : ""));
  }
  return notes;
}

// Mutants that had no room for a row have lost their names. The rows of their gates count them.
std::string UnnamedMutants(const MutantResults& mutants, const NameSet& gates_with_rows) {
  std::int64_t count = 0;
  NameSet gates;
  NameSet cards;
  for (const MutantResult* mutant : mutants) {
    if (mutant->mutant.empty()) {
      ++count;
      gates.insert(gates_with_rows.contains(mutant->gate) ? "" : mutant->gate);
      cards.insert(mutant->card);
    }
  }
  gates.erase("");
  cards.erase("");
  const std::string whose = gates.empty() ? "" : ", also of " + NameList(gates);
  const std::string where = cards.empty() ? "" : ", on " + NameList(cards);
  return count == 0 ? "" : fmt::format("{} had no room for a row{}{}.\n\n", Count(count, "mutant"), whose, where);
}

std::string MutantTable(const MutantResults& mutants, const NameSet& gates_with_rows) {
  constexpr std::size_t kFixedColumns = 5;
  std::vector<Strings> rows = {{"Defect", "Gate", "Head", "Mutant", "Killed by", "Old test + mutant", "Card"}};
  for (const MutantResult* mutant : mutants) {
    if (!mutant->mutant.empty()) {
      rows.push_back({Whole(mutant->mutant), Whole(mutant->gate), Whole(mutant->baseline),
                      std::string(Name(mutant->outcome)) + (mutant->strict ? ", strict" : ""),
                      Whole(Join(mutant->killed_by)), Whole(mutant->old_tests_outcome), Whole(mutant->card)});
    }
  }
  DropEmptyColumns(rows, kFixedColumns);
  return (rows.size() > 1 ? MarkdownTable(rows) : "") + UnnamedMutants(mutants, gates_with_rows);
}

MutantResults MutantsWith(Verdict verdict, const Evidence& evidence) {
  MutantResults found;
  for (const MutantResult& mutant : evidence.mutants) {
    if (VerdictOf(mutant.outcome) == verdict) {
      found.push_back(&mutant);
    }
  }
  return found;
}

std::string OpenMutantSection(const Evidence& evidence, const NameSet& gates_with_rows) {
  MutantResults open = MutantsWith(Verdict::kFail, evidence);
  std::ranges::copy(MutantsWith(Verdict::kNotMeasured, evidence), std::back_inserter(open));
  if (open.empty()) {
    return "";
  }
  return fmt::format("**{} not killed**\n\n{}", Count(std::ssize(open), "mutant"), MutantTable(open, gates_with_rows));
}

std::string KilledMutantSection(const Evidence& evidence, const NameSet& gates_with_rows) {
  const MutantResults killed = MutantsWith(Verdict::kPass, evidence);
  return Folded(Count(std::ssize(killed), "mutant") + " killed", MutantTable(killed, gates_with_rows));
}

std::string MeasurementSection(const Strings& measurements) {
  Strings items;
  for (const std::string& record : measurements) {
    items.push_back(Whole(records::KindOfLine(record)) + " " + Whole(MeasurementText(record)));
  }
  return Folded("Measurements", Bullets(items));
}

// The files that are no part of the tree: those that a gate reads from outside git, and those that assay wrote.
std::string FileSection(const Evidence& evidence, const Results& rows) {
  NameSet written;
  for (const records::EvidenceTree& tree : evidence.trees) {
    for (const std::string& path : tree.written) {
      written.insert(fmt::format("assay wrote {}, which is no input", Whole(path)));
    }
  }
  Strings items = FileItems(rows);
  items.insert(items.end(), written.begin(), written.end());
  return Folded("Files outside the tree", Bullets(items));
}

}  // namespace

std::string RenderTable(Evidence evidence, const std::string& key) {
  const std::string generated = TakeGeneratedSection(evidence.measurements, kVersion);
  const std::string kernels = TakeKernelSection(evidence.measurements);
  const std::string sensitivity = TakeSensitivitySection(evidence.measurements);
  const GateRows gates(evidence);
  Strings notes = gates.Notes();
  std::ranges::copy(ConditionNotes(gates.results()), std::back_inserter(notes));
  std::ranges::copy(ProofAndInputNotes(evidence), std::back_inserter(notes));
  return Join({gates.Heading(), UnlaunchedKernelSection(evidence), gates.OpenRows(), Bullets(notes),
               OpenMutantSection(evidence, gates.names()), gates.FoldedRows(),
               KilledMutantSection(evidence, gates.names()), ChangedKernelSection(evidence),
               Folded("Toolchain", Bullets(ToolchainItems(gates.results()))), MeasurementSection(evidence.measurements),
               generated, sensitivity, kernels, FileSection(evidence, gates.results()), SignedLine(key)},
              "");
}

}  // namespace assay
