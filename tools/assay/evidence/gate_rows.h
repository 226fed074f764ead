// The rows of a block's table: one for each gate and model of card. A reviewer of a large project must find the few
// rows that matter among hundreds, so problems come first and plain passes are folded away.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

// Whether a result was published without its command and its definition, for lack of room.
bool IsBrief(const GateResult& result);

// "3 passed, 1 skipped". The tables of stored blocks hold this text, so it cannot change.
std::string TestCounts(const GateResult& result);

class GateRows {
 public:
  explicit GateRows(const Evidence& evidence);

  // Markdown for the problems, and for the passes too while they are few.
  std::string Heading() const;
  std::string OpenRows() const;
  Strings Notes() const;

  // The other passes, with their notes.
  std::string FoldedRows() const;

  const Results& results() const { return results_; }  // Those that have a row, by gate.
  const NameSet& names() const { return names_; }

  // In the order of the rows. A pass is in doubt after a failure or a lost run, or with a mutant that was not killed.
  enum class Rank { kFail, kNotMeasured, kStale, kNoResult, kPassInDoubt, kPass };

  struct Row {
    Rank rank;
    std::string gate, verdict;
    const GateResult* result = nullptr;
    int killed = 0, mutants = 0;
    Strings notes;
  };

 private:
  Row RowOf(const std::string& gate, Rank rank, std::string verdict) const;
  void AddGate(const std::string& gate, const Decision& decision, bool stale);
  void FoldPasses();

  std::map<std::string, std::pair<int, int>> kills_;  // Killed and all, by gate.
  std::map<std::string, Strings> stale_;              // Gates, by the reason.
  std::vector<Row> open_, folded_;
  Results results_;
  NameSet names_;
};

}  // namespace assay
