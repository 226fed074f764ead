#include "tools/assay/mutation/generated/hunt.h"

#include <algorithm>

namespace assay {
namespace {

using records::Outcome;

constexpr int kMostSlowGroups = 2;

// A kill outranks a gate that measured nothing, and that outranks a pass.
void Absorb(Discovery& finding, const Attempt& attempt, const Gate& gate) {
  if (!Caught(attempt) && finding.trial.outcome == Outcome::kNotMeasured) {
    return;
  }
  finding.trial = attempt;
  finding.gate = gate.name;
  if (attempt.outcome == Outcome::kNotBuilt) {
    finding.trial.outcome = Outcome::kNotMeasured;  // Its tests never started.
  }
}

}  // namespace

bool Caught(const Trial& trial) { return trial.outcome == Outcome::kKilled || trial.outcome == Outcome::kTimeout; }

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
      if (group.board.Hits(slot) > 0) {
        groups.push_back({&survey, &group});
      }
    }
    if (groups.empty() && survey.whole.board.Hits(slot) == 0) {
      continue;
    }
    std::ranges::stable_sort(groups, {}, cost);
    double left = survey.whole.seconds / 2;
    for (const Candidate& group : groups) {
      if (left < group.selection->seconds && &group != &groups.front()) {
        continue;
      }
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

// Most of `min_timeout` allows for a busy machine, which processor time hardly shows. A process that waits for a card
// spins, though.
Limits Hunter::FullLimits(const Survey& survey) const {
  const double slowdown = Slowdown();
  Limits limits = survey.limits;
  limits.seconds *= slowdown;
  if (options_.confirm || survey.on_cards()) {
    return limits;
  }
  limits.processor_seconds =
      std::max(settings_.min_timeout_s / 10, settings_.timeout_factor * survey.processor_seconds);
  limits.processor_after = settings_.timeout_factor * survey.whole.seconds * slowdown;
  return limits;
}

// The first limit is tight, and passing it shows nothing: only the gate's own limit, met alone, makes a timeout.
std::optional<Attempt> Hunter::Try(Rig& rig, Candidate candidate, Slot slot, bool device, int worker,
                                   double& spent) const {
  const auto& [survey, selection] = candidate;
  const bool whole = selection->tests.empty();
  Request request{survey->gate, selection->tests, survey->limits,
                  Board::Blank(survey->whole.board.words.size(), slot, device && survey->on_cards()), survey->alone};
  const auto run = [&] {
    Attempt attempt = rig.Run(request, worker);
    spent += attempt.execution.finished.seconds;
    return attempt;
  };
  std::optional<Attempt> attempt;
  if (!whole || options_.jobs > 1) {
    request.limits.seconds = std::min(request.limits.seconds, settings_.timeout_factor * selection->seconds + 0.25);
    attempt = run();
    if (attempt->outcome == Outcome::kTimeout && attempt->execution.finished.seconds >= request.limits.seconds) {
      attempt.reset();
    }
  }
  request.limits = FullLimits(*survey);
  if (!attempt && !whole) {
    return std::nullopt;
  }
  if (!attempt) {
    request.alone = true;
    attempt = run();
  }
  if (attempt->outcome != Outcome::kKilled) {
    return attempt;
  }
  if (!whole) {
    attempt->reason += fmt::format("; in a run of {} alone", Count(std::ssize(selection->tests), "test"));
  }
  if (!options_.confirm) {
    return attempt;
  }
  Attempt again = run();
  if (again.outcome != Outcome::kSurvived) {
    return again;
  }
  again.outcome = Outcome::kNotMeasured;
  again.reason = fmt::format("{} failed once and then passed: {}", survey->gate->name, attempt->reason);
  return again;
}

std::optional<Discovery> Hunter::Switched(Rig& rig, const std::vector<Survey>& surveys, const Site& site, Slot slot,
                                          int worker) {
  Discovery finding{{.outcome = Outcome::kNotReached, .reason = "no gate executes it"}};
  bool ever_on = false;
  int slow_groups = 0;
  for (const Candidate& candidate : Order(surveys, site, slot)) {
    const bool whole = candidate.selection->tests.empty();
    if (!whole && slow_groups >= kMostSlowGroups) {
      continue;
    }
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
    if (!was_on && (Caught(attempt) || (whole && candidate.selection->board.Hits(slot) > 0))) {
      return std::nullopt;
    }
    if (whole || Caught(attempt)) {
      Absorb(finding, attempt, *candidate.survey->gate);
    }
    const std::scoped_lock lock(mutex_);
    for (const std::string& scope : {site.file, site.file + site.function}) {
      Score& score = scores_[{candidate.selection, scope}];
      score = {score.tries + 1, score.kills + (Caught(attempt) ? 1 : 0)};
    }
    if (Caught(attempt)) {
      break;
    }
  }
  return ever_on || finding.trial.outcome == Outcome::kNotReached ? std::optional(finding) : std::nullopt;
}

Discovery Hunter::Built(Rig& rig, const std::vector<const Survey*>& surveys, int worker) const {
  Discovery finding{{.outcome = Outcome::kNotReached, .reason = "it is an input of no gate"}};
  for (const Survey* survey : surveys) {
    const Attempt attempt = Try(rig, {survey, &survey->whole}, kAllOff, false, worker, finding.seconds).value();
    Absorb(finding, attempt, *survey->gate);
    if (Caught(attempt)) {
      break;
    }
  }
  return finding;
}

Trial Hunter::Control(Rig& rig, const std::vector<Survey>& surveys, const std::string& gate, int worker) const {
  const Survey& survey = *std::ranges::find(surveys, gate, [](const Survey& it) { return it.gate->name; });
  const Board board = Board::Blank(survey.whole.board.words.size(), kAllOff, false);
  return rig.Run({survey.gate, {}, FullLimits(survey), board, true}, worker);
}

}  // namespace assay
