#include "tools/assay/evidence/table.h"

#include <algorithm>

#include "tools/assay/evidence/conditions.h"
#include "tools/assay/evidence/markdown.h"
#include "tools/assay/evidence/measurement.h"
#include "tools/assay/evidence/sections.h"

namespace assay {
namespace {

constexpr int kVersion = 4;

std::string Whole(std::string_view text) { return Code(text, text.size()); }
std::string Whole(const NameSet& names) { return Whole(Join({names.begin(), names.end()})); }

std::string Bullets(const Strings& items) {
  std::string text;
  for (const std::string& item : items) {
    text += "- " + item + "\n";
  }
  return text.empty() ? "" : text + "\n";
}

// The named tests, of `total` in all.
std::string TestNames(const Strings& names, std::int64_t total) {
  if (names.empty()) {
    return Count(total, "test");
  }
  const bool all_named = total <= std::ssize(names);
  return Whole(Join(names) + (all_named ? "" : fmt::format(" and {} more", total - std::ssize(names))));
}

std::string TestCounts(const GateResult& result) {
  std::string text = fmt::format("{} passed", result.passed);
  if (result.failed > 0) {
    text += fmt::format(", {} failed", result.failed);
  }
  if (result.skipped > 0) {
    text += fmt::format(", {} skipped", result.skipped);
  }
  return text;
}

std::string VerdictCell(const GateResult& result, bool stale, std::int64_t earlier_failures) {
  std::string cell(Name(result.verdict));
  if (stale) {
    cell = "**stale**, was " + cell;
  } else if (result.verdict != Verdict::kPass) {
    cell = "**" + cell + "**";
  }
  if (result.reused) {
    cell += ", reused";
  }
  return earlier_failures == 0 ? cell : cell + ", after " + Count(earlier_failures, "earlier failure");
}

// The heading, a row for each gate and model of card, and the notes under the rows.
class GateTable {
 public:
  explicit GateTable(const Evidence& evidence) {
    for (const MutantResult& mutant : evidence.mutants) {
      auto& [killed, all] = kills_[mutant.gate];
      killed += VerdictOf(mutant.outcome) == Verdict::kPass ? 1 : 0;
      ++all;
    }
    for (const EvidenceStatus& lapse : evidence.lapses) {
      lapsed_.insert(lapse.gate);
      if (!lapse.reason.empty()) {
        notes_.push_back(fmt::format("{} is stale: {}", Whole(lapse.gate), Whole(lapse.reason)));
      }
    }
    const std::map<std::string, Results> by_gate = evidence.ResultsByGate();
    for (const auto& [gate, results] : by_gate) {
      AddGate(gate, Decide(results));
    }
    for (const std::string& gate : lapsed_) {
      if (!by_gate.contains(gate)) {
        rows_.push_back({Whole(gate), "no result", "", "", "", "", "", "", Kills(gate), ""});
        ++counts_["with no result"];
      }
    }
  }

  std::string Text(const Strings& more_notes) const {
    Strings counts;
    for (const char* word : {"pass", "fail", "not_measured", "stale", "with no result"}) {
      if (counts_.contains(word)) {
        counts.push_back(fmt::format("{} {}", counts_.at(word), word));
      }
    }
    Strings notes = notes_;
    std::ranges::copy(ConditionNotes(results_), std::back_inserter(notes));
    notes.insert(notes.end(), more_notes.begin(), more_notes.end());
    return fmt::format("### assay evidence: {}\n\n", Join(counts)) + MarkdownTable(rows_) + Bullets(notes) +
           Folded("Toolchain", Bullets(ToolchainItems(results_)));
  }

 private:
  std::string Kills(const std::string& gate) const {
    return kills_.contains(gate) ? fmt::format("{} of {} killed", kills_.at(gate).first, kills_.at(gate).second) : "";
  }

  void AddGate(const std::string& gate, const Decision& decision) {
    const bool stale = lapsed_.contains(gate);
    for (const GateResult* result : decision.deciding) {
      ++counts_[stale ? "stale" : std::string(Name(result->verdict))];
      rows_.push_back({Whole(gate) + (result->narrowed ? " (narrowed)" : ""),
                       VerdictCell(*result, stale, std::ssize(decision.earlier_failures)), TestCounts(*result),
                       Whole(result->card), Whole(result->driver), std::string(Name(result->build)), DateCell(*result),
                       DurationCell(*result), Kills(gate), Whole(result->command)});
      AddNotes(*result);
      results_.push_back(result);
    }
    if (!decision.earlier_failures.empty()) {
      notes_.push_back(fmt::format("{} failed earlier on the same inputs: {}", Whole(gate),
                                   Whole(decision.earlier_failures.back()->reason)));
    }
    if (decision.lost != nullptr) {
      notes_.push_back(Whole(gate) + " had a run that stored no result, so no pass from before that run counts");
    }
  }

  void AddNotes(const GateResult& result) {
    const std::string gate = Whole(result.gate);
    if (result.verdict != Verdict::kPass) {
      notes_.push_back(fmt::format("{} {}: {}", gate, Name(result.verdict), Whole(result.reason)));
    }
    if (!result.failed_tests.empty()) {
      notes_.push_back(fmt::format("{} failed in {}", gate, TestNames(result.failed_tests, result.failed)));
    }
    if (result.verdict == Verdict::kPass && result.skipped > 0) {
      notes_.push_back(fmt::format("{} was allowed to skip {}", gate, TestNames(result.skipped_tests, result.skipped)));
    }
  }

  Results results_;  // Those that have a row.
  NameSet lapsed_;
  std::map<std::string, std::pair<int, int>> kills_;
  std::map<std::string, int> counts_;
  std::vector<Strings> rows_ = {
      {"Gate", "Verdict", "Tests", "Card", "Driver", "Build", "Date (UTC)", "Duration", "Mutants", "Command"}};
  Strings notes_;
};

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
    notes.push_back("Untracked inputs: " + Whole(untracked) + (shortened ? " and more" : ""));
  }
  return notes;
}

// Mutants that had no room for a row have lost their names.
std::string UnnamedMutants(const std::vector<MutantResult>& mutants) {
  std::int64_t count = 0;
  NameSet gates;
  NameSet cards;
  for (const MutantResult& mutant : mutants) {
    if (mutant.mutant.empty()) {
      ++count;
      gates.insert(mutant.gate);
      cards.insert(mutant.card);
    }
  }
  cards.erase("");
  const std::string where = cards.empty() ? "" : ", on " + Whole(cards);
  return count == 0 ? "" : fmt::format("And {} more of {}{}.\n\n", count, Whole(gates), where);
}

// Removes the columns from `first` on that have only a heading.
void DropEmptyColumns(std::vector<Strings>& rows, std::size_t first) {
  for (std::size_t column = rows.front().size(); column-- > first;) {
    if (std::all_of(rows.begin() + 1, rows.end(), [column](const Strings& row) { return row[column].empty(); })) {
      for (Strings& row : rows) {
        row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
      }
    }
  }
}

std::string MutantSection(const std::vector<MutantResult>& mutants) {
  constexpr std::size_t kFixedColumns = 5;
  std::vector<Strings> rows = {{"Defect", "Gate", "Head", "Mutant", "Killed by", "Old test + mutant", "Card"}};
  for (const MutantResult& mutant : mutants) {
    if (!mutant.mutant.empty()) {
      rows.push_back({Whole(mutant.mutant), Whole(mutant.gate), Whole(mutant.baseline),
                      std::string(Name(mutant.outcome)), Whole(Join(mutant.killed_by)), Whole(mutant.old_tests_outcome),
                      Whole(mutant.card)});
    }
  }
  DropEmptyColumns(rows, kFixedColumns);
  return Folded("Mutants", (rows.size() > 1 ? MarkdownTable(rows) : "") + UnnamedMutants(mutants));
}

std::string MeasurementSection(const Strings& measurements) {
  Strings items;
  for (const std::string& record : measurements) {
    items.push_back(Whole(records::KindOfLine(record)) + " " + Whole(MeasurementText(record)));
  }
  return Folded("Measurements", Bullets(items));
}

// The files that are no part of the tree: those that a gate reads from outside git, and those that assay wrote.
std::string FileSection(const Evidence& evidence) {
  NameSet items;
  for (const GateResult& result : evidence.results) {
    for (const std::string& file : result.files) {
      items.insert(fmt::format("{} read {}", Whole(result.gate), Whole(file)));
    }
  }
  for (const records::EvidenceTree& tree : evidence.trees) {
    for (const std::string& path : tree.written) {
      items.insert(fmt::format("assay wrote {}, which is no input", Whole(path)));
    }
  }
  return Folded("Files outside the tree", Bullets({items.begin(), items.end()}));
}

}  // namespace

std::string RenderTable(Evidence evidence, const std::string& key) {
  const std::string generated = TakeGeneratedSection(evidence.measurements, kVersion);
  const std::string kernels = TakeKernelSection(evidence.measurements);
  return Join({GateTable(evidence).Text(ProofAndInputNotes(evidence)), MutantSection(evidence.mutants),
               MeasurementSection(evidence.measurements), generated, kernels, FileSection(evidence), SignedLine(key)},
              "");
}

}  // namespace assay
