#include "tools/assay/mutation/generated/survey.h"

#include <algorithm>
#include <atomic>

#include "tools/assay/base/parallel.h"
#include "tools/assay/sandbox/reach_back.h"

namespace assay {
namespace {

using records::Outcome;

constexpr std::size_t kMostGroups = 64, kMostFilterBytes = 20'000;
constexpr double kCardStartSeconds = 0.5;

// As many groups as keep the cost of starting them below that of the tests themselves.
std::vector<Selection> Groups(const Strings& tests, double seconds, double start_seconds) {
  const std::size_t count = std::min({tests.size(), kMostGroups, static_cast<std::size_t>(seconds / start_seconds)});
  if (count < 2) {
    return {};
  }
  std::vector<Selection> groups(count);
  for (std::size_t i = 0; i < tests.size(); ++i) {
    groups[i * count / tests.size()].tests.push_back(tests[i]);
  }
  std::erase_if(groups, [](const Selection& group) { return Join(group.tests).size() > kMostFilterBytes; });
  return groups;
}

}  // namespace

Survey SurveyGate(Lab& lab, Rig& rig, const Gate& gate, const SurveyOptions& options) {
  lab.working("baseline of " + gate.name);
  RequireSelfContained(lab.workspace, gate, rig.place());
  Survey survey{&gate};
  const auto run = [&](const Strings& tests, const Limits& limits, int worker) {
    const Slot chosen = options.slots == kFirstSlot ? kAllOff : kCountAll;
    const Board board = Board::Blank(options.slots, chosen, options.device && survey.on_cards());
    return rig.Run({&gate, tests, limits, board, survey.alone, true}, worker);
  };
  const Attempt whole = run({}, {.seconds = gate.timeout_s, .watch_memory = true}, 0);
  if (whole.outcome != Outcome::kSurvived) {
    survey.problem = whole.reason;
    survey.log = rig.Beside(".logs") / (gate.name + ".log");
    fs::rename(whole.log, survey.log);
    return survey;
  }
  survey.whole = {{}, whole.execution.finished.seconds, whole.board};
  survey.processor_seconds = whole.execution.finished.processor_seconds;
  survey.limits = LimitsFrom(lab.workspace.config().mutants, whole);
  survey.alone = whole.wrote && rig.shared;
  const auto reached = std::count_if(whole.board.words.begin() + kFirstSlot, whole.board.words.end(),
                                     [](std::uint32_t hits) { return hits > 0; });
  if (reached == 0) {
    return survey;
  }

  if (rig.shared && !survey.alone && !survey.on_cards()) {  // It may use a fixed port, or a fixed path elsewhere.
    std::atomic<bool> clash = false;
    ParallelFor(2, 2, [&](std::size_t, int worker) {
      if (run({}, survey.limits, worker).outcome != Outcome::kSurvived) {
        clash = true;
      }
    });
    survey.alone = clash;
  }
  if (!options.groups || reached < 4 || !CanSelectTests(gate)) {
    return survey;
  }
  const double start_seconds =
      survey.on_cards() ? kCardStartSeconds : run({"no test"}, survey.limits, 0).execution.finished.seconds + 0.005;
  survey.groups = Groups(whole.execution.judgement.passed_tests, survey.whole.seconds, start_seconds);
  std::atomic<bool> ignored = false;  // The command has a filter of its own.
  ParallelFor(survey.groups.size(), options.jobs, [&](std::size_t i, int worker) {
    if (ignored) {
      return;
    }
    Selection& group = survey.groups[i];
    const Attempt attempt = run(group.tests, survey.limits, worker);
    const Judgement& judgement = attempt.execution.judgement;
    if (judgement.passed > std::ssize(group.tests)) {
      ignored = true;
    }
    if (judgement.verdict != Verdict::kFail) {
      group = {group.tests, attempt.execution.finished.seconds, attempt.board};
    }
  });
  std::erase_if(survey.groups, [&](const Selection& group) { return ignored || group.board.words.empty(); });
  return survey;
}

}  // namespace assay
