// FROZEN. Released blocks are compared with what this file renders, byte for byte.
#include "tools/assay/evidence/old_tables.h"

#include <algorithm>
#include <map>
#include <set>

#include "tools/assay/evidence/gate_rows.h"
#include "tools/assay/evidence/markdown.h"
#include "tools/assay/evidence/sections.h"

namespace assay {
namespace {

constexpr std::size_t kMostNotes = 30, kMostMutantRows = 40, kMostMeasurements = 20;

std::string Bullets(const Strings& notes, std::size_t most) {
  std::string text;
  for (const std::string& note : First(notes, most)) {
    text += "- " + note + "\n";
  }
  if (notes.size() > most) {
    text += fmt::format("- and {} more in the payload\n", notes.size() - most);
  }
  return text.empty() ? "" : text + "\n";
}

// The results that these versions showed: the latest for each compute capability. It decides nothing any more.
Decision ShownResults(Results results) {
  std::ranges::stable_sort(results, {}, [](const GateResult* result) {
    return std::pair(result->finished_us, result->verdict == Verdict::kFail);
  });
  std::map<std::string, const GateResult*> latest;
  for (const GateResult* result : results) {
    if (result->verdict != Verdict::kNotMeasured) {
      latest.erase("");
      latest[result->compute] = result;
    }
  }
  if (latest.empty()) {
    latest[""] = results.back();
  }
  Decision shown;
  std::set<std::int64_t> times;
  for (const auto& item : latest) {
    shown.deciding.push_back(item.second);
    times.insert(item.second->finished_us);
  }
  for (const GateResult* result : results) {
    if (result->verdict == Verdict::kFail && times.insert(result->finished_us).second) {
      shown.earlier_failures.push_back(result);
    }
  }
  return shown;
}

class OldRenderer {
 public:
  explicit OldRenderer(const Evidence& evidence) : evidence_(evidence) {
    for (const EvidenceStatus& lapse : evidence.lapses) {
      lapses_[lapse.gate] = &lapse;
    }
    for (const MutantResult& mutant : evidence.mutants) {
      auto& [killed, all] = kills_[mutant.gate];
      killed += VerdictOf(mutant.outcome) == Verdict::kPass ? 1 : 0;
      ++all;
    }
  }

  std::string Render() {
    const std::map<std::string, Results> by_gate = evidence_.ResultsByGate();
    for (const auto& [gate, results] : by_gate) {
      AddGate(gate, ShownResults(results));
    }
    for (const auto& item : lapses_) {
      if (by_gate.contains(item.first)) {
        continue;
      }
      rows_.push_back({Code(item.first), "no result", "", "", "", "", Kills(item.first), ""});
      ++counts_["with no result"];
    }
    for (const records::FailFirst& proof : evidence_.proofs) {
      notes_.push_back(fmt::format("{} fail-first against {}: {}, {}", Code(proof.gate), Code(proof.base.substr(0, 12)),
                                   Name(proof.verdict), Code(proof.reason)));
    }
    if (!untracked_.empty()) {
      notes_.push_back("Untracked inputs: " + Code(Some({untracked_.begin(), untracked_.end()}, 10)));
    }
    Strings counts;
    for (const char* word : {"pass", "fail", "not_measured", "stale", "with no result"}) {
      if (counts_.contains(word)) {
        counts.push_back(fmt::format("{} {}", counts_.at(word), word));
      }
    }
    return fmt::format("### assay evidence: {}\n\n", Join(counts)) + MarkdownTable(rows_) +
           Bullets(notes_, kMostNotes) + Folded("Mutants", Mutants()) + Folded("Measurements", Measurements());
  }

 private:
  std::string Kills(const std::string& gate) const {
    return kills_.contains(gate) ? fmt::format("{} of {} killed", kills_.at(gate).first, kills_.at(gate).second) : "";
  }

  void AddGate(const std::string& gate, const Decision& decision) {
    const bool stale = lapses_.contains(gate);
    if (stale) {
      notes_.push_back(fmt::format("{} is stale: {}", Code(gate), Code(lapses_.at(gate)->reason)));
    }
    for (const GateResult* result : decision.deciding) {
      std::string verdict(Name(result->verdict));
      ++counts_[stale ? "stale" : verdict];
      if (result->verdict != Verdict::kPass) {
        notes_.push_back(fmt::format("{} {}: {}", Code(gate), verdict, Code(result->reason)));
      }
      if (result->verdict == Verdict::kPass && !result->skipped_tests.empty()) {
        notes_.push_back(fmt::format("{} was allowed to skip {}", Code(gate), Code(Some(result->skipped_tests))));
      }
      verdict = stale                               ? "**stale**, was " + verdict
                : result->verdict == Verdict::kPass ? verdict
                                                    : "**" + verdict + "**";
      if (!decision.earlier_failures.empty()) {
        verdict += ", after " + Count(std::ssize(decision.earlier_failures), "earlier failure");
      }
      rows_.push_back({Code(gate) + (result->narrowed ? " (narrowed)" : ""), verdict, TestCounts(*result),
                       Code(result->card, 100), Code(result->driver, 40), std::string(Name(result->build)), Kills(gate),
                       Code(result->command, 120)});
      untracked_.insert(result->untracked.begin(), result->untracked.end());
    }
    if (decision.earlier_failures.empty()) {
      return;
    }
    notes_.push_back(fmt::format("{} failed earlier on the same inputs: {}", Code(gate),
                                 Code(decision.earlier_failures.back()->reason)));
  }

  std::string Mutants() const {
    std::vector<const MutantResult*> mutants;
    for (const MutantResult& mutant : evidence_.mutants) {
      mutants.push_back(&mutant);
    }
    std::ranges::stable_partition(mutants,
                                  [](const MutantResult* m) { return VerdictOf(m->outcome) != Verdict::kPass; });
    const bool old = std::ranges::any_of(mutants, [](const MutantResult* m) { return !m->old_tests_outcome.empty(); });
    std::vector<Strings> rows = {{"Defect", "Gate", "Head", "Mutant", "Killed by"}};
    if (old) {
      rows.front().emplace_back("Old test + mutant");
    }
    for (const MutantResult* mutant : mutants) {
      if (rows.size() > kMostMutantRows) {
        return MarkdownTable(rows) + fmt::format("And {} more in the payload.\n\n", mutants.size() - kMostMutantRows);
      }
      rows.push_back({Code(mutant->mutant, 100), Code(mutant->gate), Code(mutant->baseline, 20),
                      std::string(Name(mutant->outcome)), Code(Join(mutant->killed_by), 120)});
      if (old) {
        rows.back().push_back(Code(mutant->old_tests_outcome, 20));
      }
    }
    return mutants.empty() ? "" : MarkdownTable(rows);
  }

  std::string Measurements() const {
    Strings lines;
    for (const std::string& record : evidence_.measurements) {
      const bool shown = lines.size() < kMostMeasurements;
      lines.push_back(shown ? Code(records::KindOfLine(record), 60) + " " + Code(Join(records::ScalarFields(record)))
                            : "");
    }
    return Bullets(lines, kMostMeasurements);
  }

  const Evidence& evidence_;
  std::map<std::string, const EvidenceStatus*> lapses_;
  std::map<std::string, std::pair<int, int>> kills_;
  std::map<std::string, int> counts_;
  std::set<std::string> untracked_;
  std::vector<Strings> rows_ = {{"Gate", "Verdict", "Tests", "Card", "Driver", "Build", "Mutants", "Command"}};
  Strings notes_;
};

}  // namespace

std::string RenderOldTable(int version, Evidence evidence, const std::string& key) {
  if (version == 1) {
    return OldRenderer(evidence).Render();
  }
  const std::string generated = TakeGeneratedSection(evidence.measurements, version);
  const std::string kernels = TakeKernelSection(evidence.measurements);
  return OldRenderer(evidence).Render() + generated + kernels + SignedLine(key);
}

}  // namespace assay
