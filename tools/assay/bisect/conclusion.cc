#include "tools/assay/bisect/conclusion.h"

#include <algorithm>
#include <utility>

namespace assay::bisect {
namespace {

using records::BisectOutcome;
using records::BisectResult;
using Kind = Answer::Kind;

class Writer {
 public:
  Writer(const Range& range, const Answer& answer, const std::map<Index, Look>& looks)
      : range_(range), answer_(answer), looks_(looks) {}

  BisectResult Write() const {
    BisectResult result = Outcome();
    for (Index commit = 0; commit < range_.graph.size(); ++commit) {
      result.reused += answer_.known[commit].equal_to ? 1 : 0;
      if (KnownOf(commit).unmeasurable) {
        result.stepped_over.push_back(range_.ids[commit]);
      }
    }
    return result;
  }

 private:
  Index TwinOf(Index commit) const { return answer_.known[commit].equal_to.value_or(commit); }
  const Known& KnownOf(Index commit) const { return answer_.known[TwinOf(commit)]; }

  Look LookAt(Index commit) const {
    const auto look = looks_.find(TwinOf(commit));
    return look == looks_.end() ? Look() : look->second;
  }

  std::string Failures(Index commit) const {
    return fmt::format("{} of {}", KnownOf(commit).failures, Count(KnownOf(commit).samples(), "run"));
  }

  std::string WhyUnmeasured(Index commit) const {
    const Look look = LookAt(commit);
    if (look.kind == Reading::Kind::kLacksTest) {
      return range_.ShortId(commit) + " lacks the test";
    }
    const bool is_set_aside = look.kind != Reading::Kind::kUnmeasurable || look.note.empty();
    return is_set_aside ? range_.ShortId(commit) + " is on a branch that starts from an older failure"
                        : fmt::format("{} was not measured: {}", range_.ShortId(commit), look.note);
  }

  BisectResult Found(Index commit) const {
    std::string reason = "it failed in " + Failures(commit);
    for (const Index parent : range_.graph.ParentsOf(commit)) {
      if (KnownOf(parent).lacks_test) {
        reason += fmt::format("; its parent {} lacks the test, so the defect may be older", range_.ShortId(parent));
      } else if (KnownOf(parent).samples() > 0) {
        reason += fmt::format("; its parent {} failed in {}", range_.ShortId(parent), Failures(parent));
      }
    }
    return {.outcome = BisectOutcome::kFound,
            .reason = reason,
            .commit = range_.ids[commit],
            .subject = range_.subjects[commit],
            .candidates = {range_.ids[commit]},
            .log = LookAt(commit).log};
  }

  BisectResult InRange(std::string reason, const fs::path& log = {}) const {
    BisectResult result{.outcome = BisectOutcome::kRange, .reason = std::move(reason), .log = log};
    for (const Index commit : answer_.commits) {
      result.candidates.push_back(range_.ids[commit]);
    }
    if (result.candidates.empty()) {
      result.outcome = BisectOutcome::kNotMeasured;
    } else if (answer_.may_be_none) {
      result.reason += "; it may also be that no commit of the range is the cause";
    }
    return result;
  }

  // The commit that stands in the way is a candidate, or else the good end or a fork.
  BisectResult BehindUnmeasured() const {
    Indices suspects = answer_.commits;
    for (const Index commit : answer_.commits) {
      suspects.insert(suspects.end(), range_.graph.ParentsOf(commit).begin(), range_.graph.ParentsOf(commit).end());
    }
    const auto unmeasured = std::ranges::find_if(
        suspects, [&](Index commit) { return KnownOf(commit).unmeasurable || KnownOf(commit).lacks_test; });
    if (unmeasured == suspects.end()) {
      return InRange("the runs do not tell the candidates apart");
    }
    return InRange(WhyUnmeasured(*unmeasured), LookAt(*unmeasured).log);
  }

  BisectResult NoRegression(std::string reason, Index shown) const {
    return {.outcome = BisectOutcome::kNoRegression, .reason = std::move(reason), .log = LookAt(shown).log};
  }

  BisectResult NoDifference() const {
    const Index bad = range_.graph.bad();
    if (TwinOf(Graph::kGood) == bad) {
      return NoRegression(kEqualEnds, bad);
    }
    if (KnownOf(Graph::kGood).failures == 0) {
      return NoRegression("it fails too seldom to follow; the bad commit failed in " + Failures(bad), bad);
    }
    return NoRegression(fmt::format("the good commit fails too, in {}, and the bad one in {}; if the failure has not "
                                    "always been there, name an older --good",
                                    Failures(Graph::kGood), Failures(bad)),
                        Graph::kGood);
  }

  BisectResult Outcome() const {
    const Index bad = range_.graph.bad();
    switch (answer_.kind) {
      case Kind::kCommit:
        return Found(answer_.commits.front());
      case Kind::kRange:
        return BehindUnmeasured();
      case Kind::kOutOfSamples:
        return InRange("the answer is not sure yet; a higher --max-samples would narrow it");
      case Kind::kInterrupted:
        return InRange("interrupted");
      case Kind::kNeverFails:
        return answer_.commits.empty() ? NoRegression("the bad commit failed in " + Failures(bad), bad)
                                       : BehindUnmeasured();
      case Kind::kNoDifference:
        return NoDifference();
      case Kind::kFailsAtFork:
        return NoRegression(fmt::format("it fails already at {}, where the histories of the two ends part, and was "
                                        "mended on the way to the good one; name a --good that is older",
                                        range_.ShortId(answer_.commits.front())),
                            answer_.commits.front());
      case Kind::kEndsUnmeasured:
        break;
    }
    return {.reason = fmt::format("neither end can be measured; {}", WhyUnmeasured(bad)), .log = LookAt(bad).log};
  }

  const Range& range_;
  const Answer& answer_;
  const std::map<Index, Look>& looks_;
};

}  // namespace

Strings Candidates(const Range& range) {
  Strings ids;
  for (Index commit = 0; commit < range.graph.size(); ++commit) {
    if (range.graph.IsCandidate(commit)) {
      ids.push_back(range.ids[commit]);
    }
  }
  return ids;
}

BisectResult Conclude(const Range& range, const Answer& answer, const std::map<Index, Look>& looks) {
  return Writer(range, answer, looks).Write();
}

}  // namespace assay::bisect
