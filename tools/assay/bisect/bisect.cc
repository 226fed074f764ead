#include "tools/assay/bisect/bisect.h"

#include <bit>
#include <map>
#include <utility>

#include "tools/assay/bisect/conclusion.h"
#include "tools/assay/bisect/slowdown.h"
#include "tools/assay/process/interrupt.h"

namespace assay::bisect {
namespace {

using records::BisectOutcome;
using records::BisectResult;
using records::Change;
using Kind = Reading::Kind;

// What a steady failure takes beside the halving: the two ends, and the repeats that make the answer sure.
constexpr std::int64_t kRunsBesideHalving = 12;

class Bisection {
 public:
  Bisection(const Workspace& user, const Question& question, const OpenContext& open, const Listener& listener)
      : question_(question),
        listener_(listener),
        gate_(user.config().GateNamed(question.gate)),
        range_(ReadRange(user.git(), question.good, question.bad)),
        subject_(gate_, question.test),
        runner_(user, gate_, "bisect", open) {
    if (question.slower_by) {
      reference_.emplace(user, gate_, "bisect_reference", open);
      slowdown_.emplace(subject_, Timer(*reference_), Timer(runner_), *question.slower_by);
    }
  }

  BisectResult Run() {
    BisectResult result = slowdown_ ? FindSlowdown() : Find();
    result.gate = gate_.name;
    result.test = question_.test;
    result.verdict = result.outcome == BisectOutcome::kFound ? Verdict::kPass : Verdict::kNotMeasured;
    result.good = range_.ids.front();
    result.bad = range_.ids.back();
    result.commits = std::ssize(Candidates(range_));
    result.runs = runner_.runs() + (reference_ ? reference_->runs() : 0);
    result.slower = slowdown_.has_value();
    return result;
  }

 private:
  Slowdown::Runner Timer(CommitRunner& runner) {
    return [this, &runner](const std::string& commit) { return runner.RunWarm(commit, subject_.filter()); };
  }

  RunResult ChooseFilter() {
    const auto run = [this](const TestFilter& filter) { return runner_.Run(range_.ids.back(), filter); };
    has_filter_ = true;
    return subject_.ChooseFilter(run, !slowdown_);
  }

  // Only a whole gate that passes shows that the test is not there, and not that it could not start.
  bool LacksTest(const std::string& commit, const RunResult& run) {
    if (has_passed_ || !subject_.Omits(run)) {
      return false;
    }
    const RunResult whole = subject_.filter().tests.empty() ? run : runner_.Run(commit, {});
    return whole.passed() && subject_.Omits(whole);
  }

  Look SampleFailure(const std::string& commit) {
    if (!has_filter_) {  // The search starts at the bad end.
      return subject_.Judge(ChooseFilter());
    }
    const RunResult run = runner_.Run(commit, subject_.filter());
    return LacksTest(commit, run) ? Look{Kind::kLacksTest, "", run.log} : subject_.Judge(run);
  }

  void Tell(Index commit, Kind kind, const std::string& note) const {
    Step step{.commit = range_.ShortId(commit), .subject = range_.subjects[commit], .note = note};
    if (kind == Kind::kPassed) {
      step.word = slowdown_ ? "fast" : "pass";
      step.verdict = Verdict::kPass;
    } else if (kind == Kind::kFailed) {
      step.word = slowdown_ ? "slow" : "fail";
      step.verdict = Verdict::kFail;
    } else if (kind == Kind::kEqual) {
      step.word = "equal";
    } else {
      step.word = kind == Kind::kLacksTest ? "no test" : "skip";
    }
    listener_.step(step);
  }

  std::optional<Index> FindEqual(Index commit) {
    const std::optional<std::string> equal = runner_.FindEqual(range_.ids[commit], subject_.filter());
    return equal ? std::optional(range_.IndexOf(*equal)) : std::nullopt;
  }

  Reading Read(Index commit, bool has_run) {
    if (const std::optional<Index> equal = has_run || commit == range_.graph.bad() ? std::nullopt : FindEqual(commit)) {
      Tell(commit, Kind::kEqual, "as " + range_.ShortId(*equal));
      return {Kind::kEqual, *equal};
    }
    const std::string& id = range_.ids[commit];
    const std::size_t files_read = runner_.CountFilesRead(id);
    const Look look = slowdown_ ? slowdown_->Sample(id) : SampleFailure(id);
    if (Interrupted()) {
      return {Kind::kInterrupted};
    }
    Tell(commit, look.kind, look.note);
    listener_.meter->Finish();
    has_passed_ = has_passed_ || look.kind == Kind::kPassed;
    if (look.kind != Kind::kPassed) {
      looks_[commit] = look;
    }
    return {.kind = look.kind, .read_more = runner_.CountFilesRead(id) > files_read};
  }

  BisectResult Find() {
    const auto halvings = static_cast<std::int64_t>(std::bit_width(range_.ids.size()));
    const WorkMeter::Counting counting(*listener_.meter, {"run", halvings + kRunsBesideHalving, true});
    const Reader read = [this](Index commit, bool has_run) { return Read(commit, has_run); };
    return Conclude(range_, Search(range_.graph, read, question_.most_samples), looks_);
  }

  records::Comparison Told(const records::Comparison& comparison) const {
    listener_.comparison(comparison);
    return comparison;
  }

  // Throws NotMeasured unless it is. Returns the ratio to its last parent.
  double RequireSlowerThanParents(Index commit) {
    double ratio = 1;
    for (const Index parent : range_.graph.ParentsOf(commit)) {
      const records::Comparison found = Told(slowdown_->Compare(range_.ids[parent], range_.ids[commit]));
      if (found.change != Change::kSlower) {
        throw NotMeasured(fmt::format("beside its parent {} it is {}", range_.ShortId(parent), Name(found.change)));
      }
      ratio = found.ratio;
    }
    return ratio;
  }

  BisectResult Confirmed(BisectResult found, const records::Comparison& ends) {
    try {
      const double ratio = RequireSlowerThanParents(range_.IndexOf(found.commit));
      found.reason = fmt::format("{} is x{:.3f} of its parent's, and x{:.3f} over the whole range", Printable(ends.arm),
                                 ratio, ends.ratio);
      return found;
    } catch (const NotMeasured& doubt) {
      return {.outcome = BisectOutcome::kRange,
              .reason = fmt::format("half of the slowdown is reached at {}, but {}; it may have come in small steps",
                                    found.commit.substr(0, 12), doubt.what()),
              .candidates = Candidates(range_),
              .stepped_over = found.stepped_over,
              .reused = found.reused};
    }
  }

  BisectResult FindSlowdown() {
    records::Comparison ends;
    try {
      ChooseFilter();
      if (FindEqual(Graph::kGood)) {
        return {.outcome = BisectOutcome::kNoRegression, .reason = kEqualEnds, .reused = 1};
      }
      ends = Told(slowdown_->CompareEnds(range_.ids.front(), range_.ids.back()));
    } catch (const NotMeasured& error) {
      return {.reason = error.what()};
    }
    if (ends.change != Change::kSlower) {
      const bool is_known = ends.change != Change::kInconclusive;
      return {.outcome = is_known ? BisectOutcome::kNoRegression : BisectOutcome::kNotMeasured,
              .reason = is_known ? "the bad commit is not slower than the good one"
                                 : "the two ends are too noisy to compare: " + ends.reason};
    }
    BisectResult result = Find();
    if (result.outcome == BisectOutcome::kNoRegression) {
      return {.reason = "the slowdown did not last from one run to the next; try again on a quiet machine"};
    }
    return result.outcome == BisectOutcome::kFound ? Confirmed(std::move(result), ends) : result;
  }

  const Question& question_;
  const Listener& listener_;
  const Gate& gate_;
  const Range range_;
  Subject subject_;
  CommitRunner runner_;
  std::optional<CommitRunner> reference_;
  std::optional<Slowdown> slowdown_;
  std::map<Index, Look> looks_;
  bool has_filter_ = false, has_passed_ = false;
};

}  // namespace

BisectResult Bisect(const Workspace& user, const Question& question, const OpenContext& open,
                    const Listener& listener) {
  if (!user.history()) {
    throw Refused("this copy of the project has no git history to bisect");
  }
  if (question.slower_by && user.config().GateNamed(question.gate).strict) {
    throw Refused(
        fmt::format("--slower measures time, and gate '{}' is `strict`, which adds delays; give it `strict = false` "
                    "while you bisect",
                    question.gate));
  }
  return Bisection(user, question, open, listener).Run();
}

}  // namespace assay::bisect
