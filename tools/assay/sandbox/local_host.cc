#include "tools/assay/sandbox/local_host.h"

#include <unistd.h>

#include <cstdlib>

#include "tools/assay/base/hash.h"
#include "tools/assay/base/parallel.h"
#include "tools/assay/sandbox/placement.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/sandbox/slot.h"
#include "tools/assay/sandbox/variables.h"
#include "tools/assay/watch/watch.h"

namespace assay {
namespace {

// What a process takes on a card beside its allocations: its context, its code and its threads' stacks.
constexpr std::int64_t kContextBytes = std::int64_t{3} << 29;

bool NeedTheSame(const CardNeeds& a, const CardNeeds& b) {
  return a.gpus == b.gpus && a.min_compute == b.min_compute && a.min_memory == b.min_memory &&
         a.exclusive == b.exclusive;
}

}  // namespace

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
  if (key.strict && settings_.strict_seed) {  // A result under another seed says nothing of the one that was asked for.
    key.variables.push_back(fmt::format("{} {}", Sha256(std::to_string(*settings_.strict_seed)), card::kSeedVariable));
  }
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

// No run takes more than its equal share of the smallest card, so runs of different gates fit side by side too.
int LocalHost::RoomFor(const Gate& gate, int sharers) const {
  const auto known = card_bytes_.find(&gate);
  if (known == card_bytes_.end() || gate.needs.exclusive || kept_cards_->shared()) {
    return 1;
  }
  const std::int64_t bytes = std::max(gate.needs.min_memory, known->second + known->second / 4 + kContextBytes);
  std::int64_t room = sharers;
  for (const Card& card : kept_cards_->cards()) {
    room = std::min(room, card.memory / bytes);
  }
  return static_cast<int>(std::max<std::int64_t>(room, 1));
}

std::shared_ptr<const CardHold> LocalHost::TakeCards(const Gate& gate, bool keep, int sharers) {
  const bool holds_nothing = gate.needs.gpus == 0 && !gate.needs.exclusive;
  if (!keep || holds_nothing) {
    return WaitForCards(gate);
  }
  const std::scoped_lock queue(kept_queue_);
  std::unique_lock lock(kept_mutex_);
  const auto are_suitable = [&] { return kept_cards_ != nullptr && NeedTheSame(kept_for_->needs, gate.needs); };
  kept_changed_.wait(lock, [&] {
    return kept_users_.empty() ||
           (are_suitable() && std::ssize(kept_users_) < std::min(*kept_users_.begin(), RoomFor(gate, sharers)));
  });
  if (!are_suitable()) {
    kept_cards_.reset();
    kept_cards_ = WaitForCards(gate);
    kept_for_ = &gate;
  }
  const auto end_turn = [this, user = kept_users_.insert(RoomFor(gate, sharers))](const CardHold* /*kept*/) {
    const std::scoped_lock ending(kept_mutex_);
    kept_users_.erase(user);
    kept_changed_.notify_all();
  };
  return {kept_cards_.get(), end_turn};  // Letting go of it does not end the hold.
}

void LocalHost::NoteCardUse(const Gate& gate, const RunResult& run) {
  if (run.passed() && run.card_use.launches >= 0) {
    const std::scoped_lock lock(kept_mutex_);
    card_bytes_[&gate] = std::max(card_bytes_[&gate], run.card_use.peak_bytes);
  }
}

void LocalHost::ReleaseCards() {
  const std::scoped_lock lock(kept_mutex_);
  if (kept_users_.empty()) {
    kept_cards_.reset();
  }
}

}  // namespace assay
