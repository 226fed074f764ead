#include "tools/assay/sandbox/local_host.h"

#include <unistd.h>

#include <cstdlib>

#include "tools/assay/base/parallel.h"
#include "tools/assay/sandbox/placement.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/sandbox/slot.h"
#include "tools/assay/sandbox/variables.h"

namespace assay {

LocalHost::LocalHost(const Workspace& workspace, const Snapshot& snapshot, Settings settings)
    : workspace_(workspace), snapshot_(snapshot), settings_(std::move(settings)) {}

std::string LocalHost::DigestOf(const Gate& gate) {
  const std::scoped_lock lock(digests_mutex_);
  std::string& digest = known_digests_[&gate];
  if (digest.empty()) {
    digests_.inputs().CheckPatterns(gate);
    digest = digests_.Of(gate);
  }
  return digest;
}

RunKey LocalHost::KeyOf(const Gate& gate) {
  RunKey key{.digest = DigestOf(gate), .host = settings_.name};
  key.cards = ExpectedCards(gate);
  key.strict = IsWatched(gate) && (gate.strict || settings_.strict);
  RequireHashableInputs(workspace_.config(), snapshot_, gate);
  key.files = HashOutsideFiles(workspace_, gate);
  key.variables = DecidingVariables(gate, GateEnv(gate, {workspace_.root()}));

  return key;
}

std::unique_ptr<Sandbox> LocalHost::Open(const SandboxOptions& options) {
  if (options.kind == SandboxOptions::Kind::kRun) {
    return std::make_unique<Placement>(*this);
  }
  return std::make_unique<LocalSandbox>(*this, OpenCopy(workspace_, snapshot_, options), options);
}

double LocalHost::Slowdown() const {
  double load = 0;
  return getloadavg(&load, 1) == 1 ? std::clamp(load / Processors(), 1.0, 8.0) : 1;
}

int LocalHost::Processors() const { return assay::Processors(); }

fs::path LocalHost::KeptPath(const std::string& name) const {
  return ScratchFolder(workspace_.state()) / "kept" / name;
}

fs::path LocalHost::Keep(const std::string& name, const std::string& bytes) {
  if (!Stat(KeptPath(name))) {
    WriteAtomic(KeptPath(name), bytes);
  }
  return fs::canonical(KeptPath(name));
}

std::string LocalHost::ReadKept(const std::string& name) { return ReadFile(KeptPath(name)); }

void LocalHost::InTurn(bool alone, const std::function<void()>& run) {
  std::unique_lock queue(queue_);
  if (alone) {
    const std::scoped_lock turn(runs_);
    queue.unlock();
    run();
  } else {
    const std::shared_lock turn(runs_);
    queue.unlock();
    run();
  }
}

std::shared_ptr<const CardHold> LocalHost::WaitForCards(const Gate& gate) const {
  const auto remark = [&](const std::string& text) {
    const bool own_turns = Contains(text, fmt::format("held by pid {} ", getpid()));  // No news to the user.
    settings_.activity(gate.name + ": " + text);
    if (!own_turns) {
      settings_.remark(gate.name + ": " + text);
    }
  };
  const CardPatience patience{settings_.wait_s.value_or(gate.wait_timeout_s), settings_.share_card};
  return std::make_shared<const CardHold>(gate.needs, "gate " + gate.name, patience, remark);
}

std::shared_ptr<const CardHold> LocalHost::TakeCards(const Gate& gate, bool keep) {
  const bool holds_nothing = gate.needs.gpus == 0 && !gate.needs.exclusive;
  if (!keep || holds_nothing) {
    return WaitForCards(gate);
  }
  const auto turn = std::make_shared<std::unique_lock<std::mutex>>(kept_turn_);
  if (kept_cards_ == nullptr || kept_for_ != &gate) {
    kept_cards_.reset();
    kept_cards_ = WaitForCards(gate);
    kept_for_ = &gate;
  }
  return {turn, kept_cards_.get()};  // Letting go of it ends the turn, and not the hold.
}

void LocalHost::ReleaseCards() {
  const std::scoped_lock turn(kept_turn_);
  kept_cards_.reset();
}

}  // namespace assay
