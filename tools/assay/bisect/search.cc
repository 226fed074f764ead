#include "tools/assay/bisect/search.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

namespace assay::bisect {
namespace {

using Kind = Answer::Kind;

// The chance that an answer must have. More is asked for a flaky test, whose rates may be unlike those that are
// assumed.
constexpr double kSure = 0.9999, kSureIfFlaky = 0.999'999;
constexpr double kWorthOfStaying = 1.2;  // Another run of the commit that is built needs no build.

class Searcher {
 public:
  Searcher(const Graph& graph, const Reader& read, int most_samples)
      : graph_(graph), read_(read), most_samples_(most_samples), known_(graph.size()) {}

  Answer Run() {
    while (true) {
      const Belief belief(graph_, known_);
      if (SetAsideFailingFork(belief)) {
        continue;
      }
      if (const std::optional<Answer> answer = Conclude(belief)) {
        return *answer;
      }
      if (!Read(Next(belief))) {
        return Range(Kind::kInterrupted, belief);
      }
    }
  }

 private:
  bool IsUnseen(Index commit) const { return known_[commit].samples() == 0 && known_[commit].can_run(); }
  const Known& KnownOfTwin(Index commit) const { return known_[known_[commit].equal_to.value_or(commit)]; }
  bool IsGoodAnAncestor() const { return graph_.Holds(graph_.bad(), Graph::kGood); }

  double NeededChance() const {
    const auto is_flaky = [](const Known& known) { return known.passes > 0 && known.failures > 0; };
    return std::ranges::any_of(known_, is_flaky) ? kSureIfFlaky : kSure;
  }

  // Returns false after an interrupt.
  bool Read(Index commit) {
    Known& known = known_[commit];
    const Reading reading = read_(commit, known.samples() > 0);
    latest_ = commit;
    if (reading.read_more) {
      ForgetEqualsOf(commit);
    }
    switch (reading.kind) {
      case Reading::Kind::kPassed:
        ++known.passes;
        ++passes_;
        break;
      case Reading::Kind::kFailed:
        ++known.failures;
        ++failures_;
        break;
      case Reading::Kind::kLacksTest:
        known.lacks_test = true;
        break;
      case Reading::Kind::kUnmeasurable:
        known.unmeasurable = true;
        break;
      case Reading::Kind::kEqual:
        known.equal_to = reading.equal_to;
        break;
      case Reading::Kind::kInterrupted:
        return false;
    }
    return true;
  }

  void ForgetEqualsOf(Index commit) {
    for (Known& other : known_) {
      if (other.equal_to == commit) {
        other.equal_to.reset();
      }
    }
  }

  // Commits that do not build come in stretches, so one is likelier to build the nearer it is to one that did.
  std::vector<double> ChancesOfMeasuring() const {
    const std::size_t size = graph_.size();
    std::vector<double> to_measured(size, static_cast<double>(size)), to_unmeasured = to_measured;
    for (Index seen = 0; seen < size; ++seen) {
      if (IsUnseen(seen)) {
        continue;
      }
      std::vector<double>& distances = KnownOfTwin(seen).samples() > 0 ? to_measured : to_unmeasured;
      for (Index commit = 0; commit < size; ++commit) {
        const Index distance = std::max(commit, seen) - std::min(commit, seen);
        distances[commit] = std::min(distances[commit], static_cast<double>(distance));
      }
    }
    std::vector<double> chances;
    for (Index commit = 0; commit < size; ++commit) {
      chances.push_back(to_unmeasured[commit] / (to_unmeasured[commit] + to_measured[commit]));
    }
    return chances;
  }

  // Weighing every commit of a long range would take seconds for each run. So it takes the likeliest ones, ever fewer
  // of the others, the parents of these, and those that have run.
  std::set<Index> WorthWeighing(const Belief& belief) const {
    constexpr std::size_t kAllOfTheFirst = 128;
    Indices ranked;
    std::set<Index> chosen;
    for (Index commit = 0; commit < graph_.size(); ++commit) {
      if (known_[commit].can_run()) {
        ranked.push_back(commit);
      }
      if (known_[commit].samples() > 0) {
        chosen.insert(commit);
      }
    }
    std::ranges::stable_sort(ranked, std::greater(), [&](Index commit) { return belief.ChanceOf(commit); });
    for (std::size_t rank = 0; rank < ranked.size(); rank += 1 + rank / kAllOfTheFirst) {
      const Indices& parents = graph_.ParentsOf(ranked[rank]);
      chosen.insert(ranked[rank]);
      chosen.insert(parents.begin(), parents.end());
    }
    std::erase_if(chosen, [&](Index commit) { return !known_[commit].can_run(); });
    return chosen;
  }

  Index Next(const Belief& belief) const {
    if (failures_ == 0 && known_[graph_.bad()].can_run()) {
      return graph_.bad();
    }
    if (IsUnseen(Graph::kGood)) {
      return Graph::kGood;
    }
    const std::vector<double> chances = ChancesOfMeasuring();
    std::optional<std::pair<double, Index>> best;
    for (const Index commit : WorthWeighing(belief)) {
      const double worth = belief.GainFrom(commit) * chances[commit] * (commit == latest_ ? kWorthOfStaying : 1);
      if (!best || worth > best->first) {
        best = {worth, commit};
      }
    }
    return best.value().second;
  }

  std::optional<Index> FailingFork(const Belief& belief) const {
    const Indices likeliest = belief.Likeliest(kSure);
    const bool is_fork = likeliest.size() == 1 && graph_.IsFork(likeliest.front());
    return is_fork ? std::optional(likeliest.front()) : std::nullopt;
  }

  // A branch that starts at a failure which was mended before the good end fails for that old reason. Its runs say
  // nothing about the new one.
  bool SetAsideFailingFork(const Belief& belief) {
    const std::optional<Index> fork = FailingFork(belief);
    if (!fork || !IsGoodAnAncestor()) {
      return false;
    }
    for (Index commit = 0; commit < graph_.size(); ++commit) {
      if (graph_.Holds(commit, *fork) && !graph_.Holds(commit, Graph::kGood)) {
        known_[commit] = {.unmeasurable = true};
      }
    }
    return true;
  }

  Answer Range(Kind kind, const Belief& belief) const {
    Answer answer{.kind = kind, .commits = belief.Likeliest(NeededChance()), .known = known_};
    answer.may_be_none = std::erase_if(answer.commits, [&](Index index) { return !graph_.IsCandidate(index); }) > 0;
    return answer;
  }

  Answer NeverFails() const {
    Answer answer{.kind = Kind::kNeverFails, .may_be_none = true, .known = known_};
    Indices passed;
    for (Index commit = 0; commit < graph_.size(); ++commit) {
      if (KnownOfTwin(commit).passes > 0) {
        passed.push_back(commit);
      }
    }
    for (Index commit = 0; commit < graph_.size(); ++commit) {
      const bool is_cleared = std::ranges::any_of(passed, [&](Index pass) { return graph_.Holds(pass, commit); });
      if (graph_.IsCandidate(commit) && !is_cleared) {
        answer.commits.push_back(commit);
      }
    }
    return answer;
  }

  std::optional<Answer> Conclude(const Belief& belief) const {
    if (passes_ + failures_ == 0 && !IsUnseen(Graph::kGood)) {
      return Answer{.kind = Kind::kEndsUnmeasured, .known = known_};
    }
    const bool is_out_of_samples = passes_ + failures_ >= most_samples_;
    const bool is_settled = belief.SettledChance() >= NeededChance();
    if (failures_ == 0 && (passes_ >= kPassesToGiveUp || is_out_of_samples || is_settled)) {
      return NeverFails();
    }
    if (1 - belief.ChanceOfRegression() >= kSure) {
      return Answer{.kind = Kind::kNoDifference, .known = known_};
    }
    if (const std::optional<Index> fork = FailingFork(belief)) {
      return Answer{.kind = Kind::kFailsAtFork, .commits = {*fork}, .known = known_};
    }
    if (is_settled) {
      Answer answer = Range(Kind::kRange, belief);
      if (answer.commits.size() == 1 && !answer.may_be_none) {
        answer.kind = Kind::kCommit;
      }
      return answer;
    }
    return is_out_of_samples ? std::optional(Range(Kind::kOutOfSamples, belief)) : std::nullopt;
  }

  const Graph& graph_;
  const Reader& read_;
  const int most_samples_;
  std::vector<Known> known_;
  int passes_ = 0, failures_ = 0;
  std::optional<Index> latest_;
};

}  // namespace

Answer Search(const Graph& graph, const Reader& read, int most_samples) {
  return Searcher(graph, read, most_samples).Run();
}

}  // namespace assay::bisect
