#include "tools/assay/generate/hunt.h"

#include <algorithm>

namespace assay {
namespace {

using records::Outcome;

bool Caught(const Trial& trial) { return trial.outcome == Outcome::kKilled || trial.outcome == Outcome::kTimeout; }

constexpr int kMostSlowGroups = 4;
constexpr std::uint64_t kFewestInALoop = 1000, kTimesMoreInALoop = 20, kEndless = 1'000'000;

// How often the site runs without a mutant. The survey stops counting early, so a hot site takes one more run.
std::uint64_t ExactHits(Rig& rig, Request request, const Selection& selection, Slot slot, int worker) {
  if (selection.board.Hits(slot) < kMostCounted) return selection.board.Hits(slot);
  request.board = Board::CountingOne(selection.board.words.size(), slot);
  const Attempt control = rig.Run(request, worker);
  return control.execution.finished.ending.kind == Ending::Kind::kExited ? control.board.Hits(slot) : UINT32_MAX;
}

// A kill outranks a gate that measured nothing, and that outranks a pass.
void Absorb(Finding& finding, const Attempt& attempt, const Gate& gate) {
  if (!Caught(attempt) && finding.trial.outcome == Outcome::kNotMeasured) return;
  finding.trial = attempt;
  finding.gate = gate.name;
  if (attempt.outcome == Outcome::kNotBuilt) finding.trial.outcome = Outcome::kNotMeasured;  // Its tests never started.
}

}  // namespace

std::vector<Hunter::Candidate> Hunter::Order(const std::vector<Survey>& surveys, const Site& site, Slot slot) {
  const std::scoped_lock lock(mutex_);
  const auto cost = [&](const Candidate& candidate) {  // The expected seconds for a kill.
    const Score file = scores_[{candidate.selection, site.file}];
    const Score function = scores_[{candidate.selection, site.file + site.function}];
    const double prior = (file.kills + 1) / (file.tries + 2);
    return candidate.selection->seconds * (function.tries + 1) / (function.kills + prior);
  };
  std::vector<Candidate> order, wholes;
  for (const Survey& survey : surveys) {
    std::vector<Candidate> groups;
    for (const Selection& group : survey.groups) {
      if (group.board.Hits(slot) > 0) groups.push_back({&survey, &group});
    }
    if (groups.empty() && survey.whole.board.Hits(slot) == 0) continue;
    std::ranges::stable_sort(groups, {}, cost);
    double left = survey.whole.seconds / 2;
    for (const Candidate& group : groups) {
      if (left < group.selection->seconds && &group != &groups.front()) continue;
      left -= group.selection->seconds;
      order.push_back(group);
    }
    (groups.empty() ? order : wholes).push_back({&survey, &survey.whole});
  }
  std::ranges::stable_sort(order, {}, cost);
  std::ranges::stable_sort(wholes, {}, cost);
  order.insert(order.end(), wholes.begin(), wholes.end());
  return order;
}

// The first limit is tight. Passing it shows nothing by itself, unless the site's count says why.
std::optional<Attempt> Hunter::Try(Rig& rig, Candidate candidate, Slot slot, bool device, int worker,
                                   double& spent) const {
  const auto& [survey, selection] = candidate;
  Request request{survey->gate, selection->tests, survey->limits,
                  Board::Blank(survey->whole.board.words.size(), slot, device && survey->on_cards()), survey->alone};
  request.limits.seconds = std::min(request.limits.seconds, settings_.timeout_factor * selection->seconds + 0.25);
  std::optional<std::uint64_t> before;
  bool confirming = false;
  while (true) {
    Attempt attempt = rig.Run(request, worker);
    const bool too_slow =
        attempt.outcome == Outcome::kTimeout && attempt.execution.finished.seconds >= request.limits.seconds;
    spent += attempt.execution.finished.seconds;
    if (!too_slow || confirming) return attempt;
    // A site that runs this much more often than in the baseline is in a loop that is slow whatever the machine's load.
    const std::uint32_t hits = slot >= kFirstSlot ? attempt.board.Hits(slot) : 0;
    if (!before && hits > kFewestInALoop) before = ExactHits(rig, request, *selection, slot, worker);
    const bool looping = before && hits > kTimesMoreInALoop * *before;
    if (looping && hits >= kEndless) {
      attempt.reason += fmt::format("; its site ran {} times, and {} in the baseline", hits, *before);
      return attempt;
    }
    request.limits.seconds *= 4;
    confirming = !looping || request.limits.seconds >= survey->limits.seconds;
    if (confirming && !selection->tests.empty()) return std::nullopt;
    if (confirming) request.limits.seconds = survey->limits.seconds * Slowdown();
    request.alone = request.alone || confirming;
  }
}

std::optional<Finding> Hunter::Switched(Rig& rig, const std::vector<Survey>& surveys, const Site& site, Slot slot,
                                        int worker) {
  Finding finding{{.outcome = Outcome::kNotReached, .reason = "no gate executes it"}};
  bool ever_on = false;
  int slow_groups = 0;
  for (const Candidate& candidate : Order(surveys, site, slot)) {
    const bool whole = candidate.selection->tests.empty();
    if (!whole && slow_groups >= kMostSlowGroups) continue;
    const std::optional<Attempt> tried = Try(rig, candidate, slot, site.device, worker, finding.seconds);
    if (!tried) {
      ++slow_groups;
      continue;
    }
    const Attempt& attempt = *tried;
    const Board& board = attempt.board;
    const bool on_card = site.device && candidate.survey->on_cards();
    const bool was_on = on_card ? (Caught(attempt) ? board.armed() : board.read_back()) : board.Hits(slot) > 0;
    ever_on = ever_on || was_on;
    if (!was_on && (Caught(attempt) || (whole && candidate.selection->board.Hits(slot) > 0))) return std::nullopt;
    if (whole || Caught(attempt)) Absorb(finding, attempt, *candidate.survey->gate);
    const std::scoped_lock lock(mutex_);
    for (const std::string& scope : {site.file, site.file + site.function}) {
      Score& score = scores_[{candidate.selection, scope}];
      score = {score.tries + 1, score.kills + (Caught(attempt) ? 1 : 0)};
    }
    if (Caught(attempt)) break;
  }
  return ever_on || finding.trial.outcome == Outcome::kNotReached ? std::optional(finding) : std::nullopt;
}

Finding Hunter::Built(Rig& rig, const std::vector<const Survey*>& surveys, int worker) const {
  Finding finding{{.outcome = Outcome::kNotReached, .reason = "it is an input of no gate"}};
  for (const Survey* survey : surveys) {
    const Attempt attempt = Try(rig, {survey, &survey->whole}, kAllOff, false, worker, finding.seconds).value();
    Absorb(finding, attempt, *survey->gate);
    if (Caught(attempt)) break;
  }
  return finding;
}

}  // namespace assay
