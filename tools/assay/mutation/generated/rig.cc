#include "tools/assay/mutation/generated/rig.h"

#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/generated/code.h"
#include "tools/assay/store/campaigns.h"

namespace assay {
namespace {

using records::Outcome;

bool IsOneCtest(const Command& command) {
  return Regex(R"(^(?:cd \S+ && )?(?:\S*/)?ctest(?: [^;&|<>#\n]*)?$)").Search(Trim(command.Text()));
}

// The gate with only `tests`, stopping at the first that fails.
Gate Narrowed(Gate gate, const Strings& tests) {
  if (gate.rules.runner == "gtest" || gate.rules.runner == "ctest") {
    gate.env.emplace("GTEST_FAIL_FAST", "1");
  }
  if (gate.rules.runner == "gtest" && !tests.empty()) {
    gate.env["GTEST_FILTER"] = Join(tests, ":");
  }
  if (gate.rules.runner == "ctest" && IsOneCtest(gate.command)) {
    std::string pattern;
    for (const char c : Join(tests, "\n")) {
      pattern += c == '\n' ? "|" : (IsWordCharacter(c) ? "" : "\\") + std::string(1, c);
    }
    gate.command = {std::string(Trim(gate.command.Text())) + " --stop-on-failure" +
                    (tests.empty() ? "" : " -R " + ShellQuote("^(" + pattern + ")$"))};
  }
  return gate;
}

// Ninja and CMake's Makefiles know which headers an object was made from. Hand-written Makefiles may not.
bool KnowsHeaders(const Scratch& scratch) {
  return std::ranges::any_of(scratch.Products(), [](const auto& product) {
    return product.first.ends_with(".ninja_deps") || product.first.ends_with("CMakeCache.txt");
  });
}

bool DifferInHeaders(const Overlay& a, const Overlay& b) {
  const auto differs = [&](const auto& item) {
    return IsHeader(item.first) &&
           (!a.contains(item.first) || !b.contains(item.first) || a.at(item.first) != b.at(item.first));
  };
  return std::ranges::any_of(a, differs) || std::ranges::any_of(b, differs);
}

}  // namespace

bool CanSelectTests(const Gate& gate) {
  return gate.rules.runner == "gtest" || (gate.rules.runner == "ctest" && IsOneCtest(gate.command));
}

Rig::Rig(Lab& lab, KeptCards& cards)
    : lab_(lab), cards_(cards), scratch_(lab.workspace, lab.snapshot, kGeneratedCopy), place_(PlaceOf(scratch_)) {
  place_.env.erase(kBoardVariable);
}

Trial Rig::Build(const Overlay& overlay, const Gate& gate) {
  const auto working = lab_.Working();
  {
    const std::scoped_lock turn(cards_.turn);
    cards_.hold.reset();
  }
  if ((builder_ == nullptr || DifferInHeaders(overlay, overlay_)) && !KnowsHeaders(scratch_)) {
    scratch_.Taint();
  }
  overlay_ = overlay;
  builder_ = &gate;
  return Compile();
}

Trial Rig::Compile() {
  scratch_.Sync(overlay_);
  const fs::path log = Beside(".logs") / "build.log";
  const Finished build = ExecuteBuild(*builder_, place_, log);
  if (build.ending.kind == Ending::Kind::kInterrupted) {
    throw NotMeasured(build.ending.why);
  }
  Note();
  if (build.ending.clean()) {
    return {.outcome = Outcome::kSurvived, .build_seconds = build.seconds};
  }
  return {Outcome::kNotBuilt, "the build failed: " + build.ending.Text(), {}, build.seconds, log};
}

void Rig::Note() {
  leftovers_.emplace(scratch_);
  root_ = Lstat(place_.root);
  for (auto& [path, file] : ordinary_) {
    file = ReadOverlayFile(place_.root / path);
  }
}

// A file that came and went still shows in its folder's time.
bool Rig::Untouched() const { return Lstat(place_.root) == root_ && leftovers_->None() && scratch_.Intact(); }

// What one mutant's run leaves could fail the next, which would look like a kill. Returns whether there was anything.
bool Rig::Tidy(bool baseline) {
  if (Untouched()) {
    return false;
  }
  bool spoilt = false;
  for (const std::string& path : leftovers_->Clear([](const std::string&) { return false; })) {
    if (baseline) {
      ordinary_.emplace(path, ReadOverlayFile(place_.root / path));
    }
    if (!ordinary_.contains(path)) {
      spoilt = true;
    } else if (const std::optional<OverlayFile>& was = ordinary_.at(path); was != ReadOverlayFile(place_.root / path)) {
      was ? WriteOverlayFile(place_.root / path, *was) : void(fs::remove(place_.root / path));
    }
  }
  if (spoilt) {
    scratch_.Taint();
    if (Compile().outcome == Outcome::kNotBuilt) {
      throw NotMeasured("a build that had worked has failed");
    }
    return true;
  }
  scratch_.Sync(overlay_);
  Note();
  return true;
}

Attempt Rig::Once(const Request& request, int worker) {
  const fs::path folder = Beside(".logs") / std::to_string(worker), board = folder / "board";
  request.board.Write(board);
  Gate gate = Narrowed(*request.gate, request.tests);
  const TempFolder temporary;
  Place place = place_;
  place.env["TMPDIR"] = temporary.path();
  place.env[kBoardVariable] = board;

  const bool holds = gate.needs.gpus != 0 || gate.needs.exclusive;
  std::unique_lock turn(cards_.turn, std::defer_lock);
  if (holds) {
    turn.lock();
    if (!cards_.hold || cards_.gate != gate.name) {
      cards_.hold.emplace(gate.needs, "mutants of " + gate.name, lab_.wait_s.value_or(gate.wait_timeout_s),
                          lab_.waiting);
      cards_.gate = gate.name;
    }
    cards_.hold->Export(place.env);
    gate.env.erase("CUDA_VISIBLE_DEVICES");
    std::ranges::copy(cards_.hold->locks(), std::back_inserter(place.locks));
    gate.needs = {.gpus = std::nullopt};
  }
  Attempt attempt;
  attempt.execution = ExecuteGate(gate, place, folder / "run", request.limits, lab_.waiting);
  if (holds) {
    attempt.execution.cards = Describe(cards_.hold->cards());
  }
  if (attempt.execution.finished.ending.kind == Ending::Kind::kInterrupted) {
    throw NotMeasured(attempt.execution.finished.ending.why);
  }
  attempt.outcome = OutcomeOf(attempt.execution, false);
  attempt.reason = attempt.execution.judgement.reason;
  attempt.log = folder / "run" / kLogName;
  attempt.board = Board::Read(board, request.board.words.size());
  return attempt;
}

Attempt Rig::Run(const Request& request, int worker) {
  if (!request.alone) {
    const auto working = lab_.Working();
    Attempt attempt = Once(request, worker);
    if (!shared) {
      attempt.wrote = Tidy(request.baseline);
    }
    // Nobody tidies while this lock is held, so every run that another's writing could have disturbed is done again.
    if (!shared || Untouched()) {
      return attempt;
    }
  }
  const auto alone = lab_.Alone();
  if (shared) {
    Tidy(request.baseline);
  }
  Attempt attempt = Once(request, worker);
  attempt.wrote = Tidy(request.baseline);
  return attempt;
}

}  // namespace assay
