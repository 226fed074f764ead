#include "tools/assay/evidence/gate_rows.h"

#include <algorithm>

#include "tools/assay/evidence/conditions.h"
#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

using Rank = GateRows::Rank;
using Row = GateRows::Row;

constexpr std::ptrdiff_t kMostOpenPasses = 10;

// The named tests, of `total` in all.
std::string TestNames(const Strings& names, std::int64_t total) {
  if (names.empty()) {
    return Count(total, "test");
  }
  const bool all_named = total <= std::ssize(names);
  return Whole(Join(names) + (all_named ? "" : fmt::format(" and {} more", total - std::ssize(names))));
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

Rank RankOf(Verdict verdict, bool stale) {
  if (stale) {
    return Rank::kStale;
  }
  if (verdict == Verdict::kPass) {
    return Rank::kPass;
  }
  return verdict == Verdict::kFail ? Rank::kFail : Rank::kNotMeasured;
}

std::string FailureNote(const GateResult& result) {
  std::string note = fmt::format("{} failed in {}", Whole(result.gate), TestNames(result.failed_tests, result.failed));
  for (std::size_t i = 0; i < std::min(result.assertions.size(), result.failed_tests.size()); ++i) {
    if (!result.assertions[i].empty()) {
      note += fmt::format("\n  - {}: {}", Whole(result.failed_tests[i]), Whole(result.assertions[i]));
    }
  }
  return note;
}

// A brief row has a column for skips.
Strings NotesOn(const GateResult& result) {
  Strings notes;
  const bool passed = result.verdict == Verdict::kPass;
  if (!passed && !result.reason.empty()) {
    notes.push_back(fmt::format("{} {}: {}", Whole(result.gate), Name(result.verdict), Whole(result.reason)));
  }
  if (!result.failed_tests.empty()) {
    notes.push_back(FailureNote(result));
  }
  if (passed && result.skipped > 0 && !IsBrief(result)) {
    notes.push_back(
        fmt::format("{} was allowed to skip {}", Whole(result.gate), TestNames(result.skipped_tests, result.skipped)));
  }
  return notes;
}

Strings NotesOn(const std::string& gate, const Decision& decision) {
  Strings notes;
  if (!decision.earlier_failures.empty() && !decision.earlier_failures.back()->reason.empty()) {
    notes.push_back(fmt::format("{} failed earlier on the same inputs: {}", Whole(gate),
                                Whole(decision.earlier_failures.back()->reason)));
  }
  if (decision.lost != nullptr) {
    notes.push_back(Whole(gate) + " had a run that stored no result, so no pass from before that run counts");
  }
  return notes;
}

Strings NotesOf(const std::vector<Row>& rows) {
  Strings notes;
  for (const Row& row : rows) {
    notes.insert(notes.end(), row.notes.begin(), row.notes.end());
  }
  return notes;
}

std::string Kills(const Row& row, std::string_view after) {
  return row.mutants == 0 ? "" : fmt::format("{} of {}{}", row.killed, row.mutants, after);
}

std::string OwnKernels(const GateResult& result) {
  return result.own_kernels < 0 ? "" : std::to_string(result.own_kernels);
}

Strings FullCells(const Row& row) {
  if (row.result == nullptr) {
    return {Whole(row.gate), row.verdict, "", "", "", "", "", "", "", Kills(row, " killed"), ""};
  }
  const GateResult& result = *row.result;
  return {Whole(row.gate) + (result.narrowed ? " (narrowed)" : ""),
          row.verdict,
          TestCounts(result),
          OwnKernels(result),
          Whole(result.card),
          Whole(result.driver),
          std::string(Name(result.build)),
          DateCell(result),
          DurationCell(result),
          Kills(row, " killed"),
          Whole(result.command)};
}

Strings BriefCells(const Row& row) {
  const auto unless_zero = [](std::int64_t count) { return count == 0 ? "" : std::to_string(count); };
  return {Whole(row.gate),
          std::to_string(row.result->passed),
          unless_zero(row.result->failed),
          unless_zero(row.result->skipped),
          OwnKernels(*row.result),
          Kills(row, "")};
}

// The cells that brief rows have in common are the caption of their table.
std::string BriefCaption(const Row& row) {
  const GateResult& result = *row.result;
  const std::string time = DateCell(result);
  Strings parts = {"Verdict: " + row.verdict,
                   result.narrowed ? "narrowed" : "",
                   result.card.empty() ? "" : "card: " + Whole(result.card),
                   result.driver.empty() ? "" : "driver: " + Whole(result.driver),
                   fmt::format("build: {}", Name(result.build)),
                   time.empty() ? "" : "date (UTC): " + time.substr(0, time.find(' '))};
  std::erase(parts, "");
  return Join(parts, "; ") + "\n\n";
}

void DropKernelsIfUnwatched(std::vector<Strings>& table) {
  constexpr std::ptrdiff_t kColumn = 3;
  if (std::all_of(table.begin() + 1, table.end(), [](const Strings& row) { return row[kColumn].empty(); })) {
    std::ranges::for_each(table, [](Strings& row) { row.erase(row.begin() + kColumn); });
  }
}

std::string Tables(const std::vector<Row>& rows) {
  std::vector<Strings> full = {{"Gate", "Verdict", "Tests", "Own kernels", "Card", "Driver", "Build", "Date (UTC)",
                                "Duration", "Mutants", "Command"}};
  std::map<std::pair<Rank, std::string>, std::vector<Strings>> brief;
  for (const Row& row : rows) {
    if (row.result != nullptr && IsBrief(*row.result)) {
      brief[{row.rank, BriefCaption(row)}].push_back(BriefCells(row));
    } else {
      full.push_back(FullCells(row));
    }
  }
  DropKernelsIfUnwatched(full);
  std::string text = full.size() > 1 ? MarkdownTable(full) : "";
  for (auto& [group, table] : brief) {
    table.insert(table.begin(), Strings{"Gate", "Passed", "Failed", "Skipped", "Own kernels", "Mutants killed"});
    DropEmptyColumns(table, 2);
    text += group.second + MarkdownTable(table);
  }
  return text;
}

}  // namespace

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

bool IsBrief(const GateResult& result) { return result.definition.empty() && !result.digest.empty(); }

GateRows::GateRows(const Evidence& evidence) {
  for (const MutantResult& mutant : evidence.mutants) {
    auto& [killed, all] = kills_[mutant.gate];
    killed += VerdictOf(mutant.outcome) == Verdict::kPass ? 1 : 0;
    ++all;
  }
  NameSet lapsed;
  for (const EvidenceStatus& lapse : evidence.lapses) {
    lapsed.insert(lapse.gate);
    if (!lapse.reason.empty()) {
      stale_[lapse.reason].push_back(lapse.gate);
    }
  }
  for (const auto& [gate, results] : evidence.ResultsByGate()) {
    names_.insert(gate);
    AddGate(gate, Decide(results), lapsed.contains(gate));
  }
  for (const std::string& gate : lapsed) {
    if (names_.insert(gate).second) {
      open_.push_back(RowOf(gate, Rank::kNoResult, "no result"));
    }
  }
  std::ranges::stable_sort(open_, {}, &Row::rank);
  FoldPasses();
}

Row GateRows::RowOf(const std::string& gate, Rank rank, std::string verdict) const {
  Row row{rank, gate, std::move(verdict)};
  if (const auto kills = kills_.find(gate); kills != kills_.end()) {
    std::tie(row.killed, row.mutants) = kills->second;
  }
  return row;
}

void GateRows::AddGate(const std::string& gate, const Decision& decision, bool stale) {
  const bool had_trouble = !decision.earlier_failures.empty() || decision.lost != nullptr;
  for (const GateResult* result : decision.deciding) {
    Row row =
        RowOf(gate, RankOf(result->verdict, stale), VerdictCell(*result, stale, std::ssize(decision.earlier_failures)));
    if (had_trouble || row.killed < row.mutants) {
      row.rank = std::min(row.rank, Rank::kPassInDoubt);
    }
    row.result = result;
    row.notes = NotesOn(*result);
    open_.push_back(std::move(row));
    results_.push_back(result);
  }
  std::ranges::copy(NotesOn(gate, decision), std::back_inserter(open_.back().notes));
}

void GateRows::FoldPasses() {
  const auto first_pass = std::ranges::find(open_, Rank::kPass, &Row::rank);
  if (open_.end() - first_pass > kMostOpenPasses) {
    folded_.assign(first_pass, open_.end());
    open_.erase(first_pass, open_.end());
  }
}

std::string GateRows::Heading() const {
  std::map<Rank, std::size_t> counts = {{Rank::kPass, folded_.size()}};
  for (const Row& row : open_) {
    ++counts[row.rank == Rank::kPassInDoubt ? Rank::kPass : row.rank];
  }
  const std::vector<std::pair<Rank, const char*>> words = {{Rank::kPass, "pass"},
                                                           {Rank::kFail, "fail"},
                                                           {Rank::kNotMeasured, "not_measured"},
                                                           {Rank::kStale, "stale"},
                                                           {Rank::kNoResult, "with no result"}};
  Strings parts;
  for (const auto& [rank, word] : words) {
    if (counts[rank] > 0) {
      parts.push_back(fmt::format("{} {}", counts[rank], word));
    }
  }
  return fmt::format("### assay evidence: {}\n\n", Join(parts));
}

std::string GateRows::OpenRows() const { return Tables(open_); }

Strings GateRows::Notes() const {
  Strings notes = NotesOf(open_);
  for (const auto& [reason, gates] : stale_) {
    notes.push_back(
        fmt::format("{} {} stale: {}", Whole(Join(gates)), gates.size() == 1 ? "is" : "are", Whole(reason)));
  }
  return notes;
}

std::string GateRows::FoldedRows() const {
  const auto skipping = std::ranges::count_if(folded_, [](const Row& row) { return row.result->skipped > 0; });
  const std::string skips = skipping == 0 ? "" : fmt::format(", {} of them with allowed skips", skipping);
  return Folded(fmt::format("{} passes{}", folded_.size(), skips), Tables(folded_) + Bullets(NotesOf(folded_)));
}

}  // namespace assay
