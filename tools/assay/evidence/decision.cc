#include "tools/assay/evidence/decision.h"

#include <algorithm>
#include <map>

namespace assay {
namespace {

using CardModel = std::pair<std::string, std::string>;  // Its compute capability and its name.
using RunId = std::pair<std::int64_t, CardModel>;       // The same run may come in several blocks.

Verdict VerdictOf(const GateResult* result) { return result->verdict; }
Verdict VerdictOf(const MutantResult* result) { return assay::VerdictOf(result->outcome); }

template <class R>
CardModel ModelOf(const R* result) {
  return {result->compute, result->card};
}

RunId IdOf(const GateResult* result) { return {result->finished_us, ModelOf(result)}; }

// A pass whose date is in doubt comes before everything else, and at equal times a pass comes first.
template <class R, class InDoubt>
void SortOldestFirst(std::vector<const R*>& results, const InDoubt& in_doubt) {
  std::ranges::stable_sort(results, {}, [&](const R* result) {
    const bool passed = VerdictOf(result) == Verdict::kPass;
    return std::tuple(!(passed && in_doubt(result)), result->finished_us, !passed);
  });
}

template <class R>
std::vector<const R*> LatestOnEachModel(const std::vector<const R*>& oldest_first) {
  std::map<CardModel, const R*> latest;
  for (const R* result : oldest_first) {
    if (VerdictOf(result) != Verdict::kNotMeasured) {
      latest.erase(CardModel());  // A failed build has no card, and any later measurement answers it.
      latest[ModelOf(result)] = result;
    }
  }
  std::vector<const R*> found;
  for (const auto& item : latest) {
    found.push_back(item.second);
  }
  return found;
}

// On one model of card.
struct LastStrictFailure {
  const GateResult* failure = nullptr;
  const GateResult* answer = nullptr;
};

LastStrictFailure FindStrictFailure(const Results& oldest_first, const CardModel& model) {
  LastStrictFailure last;
  for (const GateResult* result : oldest_first) {
    if (!result->strict || ModelOf(result) != model) {
      continue;
    }
    const bool repeats_it = last.failure != nullptr && result->strict_seed == last.failure->strict_seed;
    if (result->verdict == Verdict::kFail) {
      last = {result};
    } else if (result->verdict == Verdict::kPass && repeats_it) {
      last.answer = result;
    }
  }
  return last;
}

void KeepStrictFailures(const Results& oldest_first, Decision& decision) {
  for (const GateResult*& latest : decision.deciding) {
    const auto [failure, answer] = FindStrictFailure(oldest_first, ModelOf(latest));
    if (answer != nullptr && answer != latest) {
      decision.strict_answers.push_back(answer);
    } else if (failure != nullptr && answer == nullptr && latest->verdict == Verdict::kPass) {
      latest = failure;
    }
  }
}

Results EarlierFailures(const Results& oldest_first, const Results& deciding) {
  std::set<RunId> counted;
  for (const GateResult* result : deciding) {
    counted.insert(IdOf(result));
  }
  Results failures;
  for (const GateResult* result : oldest_first) {
    if (result->verdict == Verdict::kFail && counted.insert(IdOf(result)).second) {
      failures.push_back(result);
    }
  }
  return failures;
}

Decision DecideInOrder(const Results& oldest_first) {
  Decision decision;
  Results counting;
  for (auto at = oldest_first.rbegin(); at != oldest_first.rend(); ++at) {
    const GateResult* result = *at;
    const bool hidden = decision.lost != nullptr && result->verdict == Verdict::kPass;
    if (!hidden) {
      counting.push_back(result);
    }
    if (decision.lost == nullptr && result->lost) {
      decision.lost = result;
    }
  }
  std::ranges::reverse(counting);

  decision.deciding = LatestOnEachModel(counting);
  KeepStrictFailures(counting, decision);
  if (decision.deciding.empty() && !counting.empty()) {
    decision.deciding.push_back(counting.back());
  }
  decision.earlier_failures = EarlierFailures(counting, decision.deciding);
  return decision;
}

}  // namespace

Decision Decide(Results results) {
  SortOldestFirst(results, [](const GateResult*) { return false; });
  return DecideInOrder(results);
}

Decision DecideAcrossBlocks(Results results, const BlockOf& block_of, std::int64_t now_us) {
  std::set<RunId> failures;
  std::map<std::size_t, std::set<RunId>> failures_in;
  for (const GateResult* result : results) {
    if (result->verdict == Verdict::kFail || result->lost) {
      failures.insert(IdOf(result));
      failures_in[block_of(result)].insert(IdOf(result));
    }
  }
  SortOldestFirst(results, [&](const GateResult* pass) {
    return pass->finished_us > now_us && failures_in[block_of(pass)].size() < failures.size();
  });
  return DecideInOrder(results);
}

MutantResults DecideMutant(MutantResults results, std::int64_t now_us) {
  SortOldestFirst(results, [now_us](const MutantResult* kill) { return kill->finished_us > now_us; });
  MutantResults counting;
  for (const MutantResult* result : results) {
    if (result->lost) {
      std::erase_if(counting, [](const MutantResult* earlier) { return VerdictOf(earlier) == Verdict::kPass; });
    }
    counting.push_back(result);
  }
  return LatestOnEachModel(counting);
}

Verdict VerdictOf(Outcome outcome) {
  if (outcome == Outcome::kKilled || outcome == Outcome::kTimeout) {
    return Verdict::kPass;
  }
  return outcome == Outcome::kNotMeasured ? Verdict::kNotMeasured : Verdict::kFail;
}

Verdict VerdictOf(Status status) {
  if (status == Status::kFresh || status == Status::kCarried || status == Status::kUnaffected) {
    return Verdict::kPass;
  }
  return status == Status::kFailed ? Verdict::kFail : Verdict::kNotMeasured;
}

}  // namespace assay
