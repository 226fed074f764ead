#include "tools/assay/process/card_hold.h"

#include <algorithm>
#include <random>

#include "probes/measure/witness.h"

namespace assay {
namespace {

constexpr const char* kHeldVariable = "ASSAY_HELD_LOCKS";

// Chosen by what every user sees alike. /tmp comes second because it is cleaned, and private to some services.
fs::path LockFolder() {
  if (const char* folder = std::getenv("ASSAY_LOCK_DIR"); folder != nullptr && *folder != '\0') {
    fs::create_directories(folder);
    return folder;
  }
  const std::optional<FileStat> run = Stat("/run/lock");
  return run && (run->mode & 0002) != 0 ? "/run/lock" : "/tmp";
}

std::string HeldTokens() { return Lookup(CurrentEnv(), kHeldVariable); }

}  // namespace

CardHold::CardHold(const CardNeeds& needs, const std::string& purpose, double wait_seconds, const Progress& progress)
    : needs_(needs), purpose_(purpose) {
  if (needs.gpus.value_or(0) == 0 && !needs.exclusive) {
    return;
  }
  std::random_device random;
  token_ = fmt::format("{:08x}{:08x}", random(), random());
  const std::vector<Card> eligible = MachineCards().Eligible(needs);
  WaitUntil(
      [&] {
        const std::string obstacle = Attempt(eligible);
        if (!obstacle.empty()) {
          locks_.clear();
          cards_.clear();
        }
        return obstacle;
      },
      wait_seconds, progress);
}

// Returns who stands in the way, or nothing once the lock is ours.
std::string CardHold::Take(const std::string& name, const std::string& what, bool& inherited) {
  FileLock lock(LockFolder() / fmt::format("assay-{}.lock", ReplaceAll(name, "/", "_")));
  if (lock.TryLock(token_, purpose_)) {
    locks_.push_back(std::move(lock));
    return "";
  }
  const std::string holder = lock.Token();
  if (holder.size() != token_.size() || !Contains(HeldTokens(), holder)) {
    return fmt::format("{} is held by {}", what, lock.Holder());
  }
  inherited = true;
  return Take(name + "+", what, inherited);
}

std::string CardHold::Attempt(const std::vector<Card>& eligible) {
  bool inherited = false;
  std::string obstacle = needs_.exclusive ? Take("host", "the host", inherited) : "";
  if (!obstacle.empty()) {
    return obstacle;
  }
  std::optional<std::map<std::string, Strings>> processes;
  for (const Card& card : needs_.exclusive ? MachineCards().cards : eligible) {
    const std::string what = fmt::format("card {} ({})", card.index, card.name);
    const std::size_t held = locks_.size();
    inherited = false;
    std::string busy = Take(card.uuid, what, inherited);
    if (busy.empty() && !inherited) {  // On an ancestor's card, the processes are the ancestor's.
      if (!processes) {
        processes = CardProcesses();
      }
      if (processes->contains(card.uuid)) {
        busy = fmt::format("{} is in use by pid {}", what, Some(processes->at(card.uuid)));
      }
    }
    if (!busy.empty()) {
      if (needs_.exclusive) {
        return busy;
      }
      locks_.erase(locks_.begin() + static_cast<std::ptrdiff_t>(held), locks_.end());
      obstacle = busy;
    } else if (std::ssize(cards_) < needs_.gpus.value_or(0) &&
               std::ranges::find(eligible, card.uuid, &Card::uuid) != eligible.end()) {
      cards_.push_back(card);
    }
    if (!needs_.exclusive && std::ssize(cards_) == needs_.gpus) {
      return "";
    }
  }
  return obstacle;
}

std::vector<int> CardHold::locks() const {
  std::vector<int> fds;
  for (const FileLock& lock : locks_) {
    fds.push_back(lock.fd());
  }
  return fds;
}

void CardHold::Export(Env& env) const {
  Strings uuids;
  for (const Card& card : cards_) {
    uuids.push_back(card.uuid);
  }
  if (needs_.gpus) {
    env["CUDA_VISIBLE_DEVICES"] = Join(uuids, ",");
  }
  if (needs_.exclusive) {
    env[measure::kLeaseVariable] = "1";
  }
  if (!locks_.empty()) {
    env[kHeldVariable] = HeldTokens() + token_ + ",";
  }
}

}  // namespace assay
