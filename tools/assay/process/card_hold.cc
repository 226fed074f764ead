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

CardHold::CardHold(const CardNeeds& needs, const std::string& purpose, const CardPatience& patience,
                   const Progress& progress)
    : needs_(needs), purpose_(purpose) {
  if (needs.gpus.value_or(0) == 0 && !needs.exclusive) {
    return;
  }
  std::random_device random;
  token_ = fmt::format("{:08x}{:08x}", random(), random());
  const std::vector<Card> eligible = MachineCards().Eligible(needs);
  WaitUntil([&] { return Attempt(eligible, patience.share); }, patience.wait_s, progress);
}

std::string CardHold::Attempt(const std::vector<Card>& eligible, bool share) {
  std::string obstacle = needs_.exclusive ? TakeLease(eligible) : TakeEnough(eligible, false);
  if (!obstacle.empty() && share && !needs_.exclusive) {
    obstacle = TakeEnough(eligible, true);
  }
  work_.reset();
  if (!obstacle.empty()) {
    locks_.clear();
    cards_.clear();
    shared_ = false;
  }
  return obstacle;
}

std::string CardHold::TakeLease(const std::vector<Card>& eligible) {
  bool inherited = false;
  if (std::string obstacle = TakeLock("host", "the host", inherited); !obstacle.empty()) {
    return obstacle;
  }
  for (const Card& card : MachineCards().cards) {
    if (std::string obstacle = TakeCard(card, false); !obstacle.empty()) {
      return obstacle;
    }
  }
  cards_.assign(eligible.begin(), eligible.begin() + needs_.gpus.value_or(0));
  return "";
}

std::string CardHold::TakeEnough(const std::vector<Card>& eligible, bool beside_others) {
  std::string last_obstacle;
  for (const Card& card : eligible) {
    if (std::ranges::count(cards_, card.uuid, &Card::uuid) > 0) {
      continue;
    }
    if (std::string obstacle = TakeCard(card, beside_others); !obstacle.empty()) {
      last_obstacle = std::move(obstacle);
      continue;
    }
    cards_.push_back(card);
    if (std::ssize(cards_) == needs_.gpus) {
      return "";
    }
  }
  return last_obstacle;
}

std::string CardHold::TakeCard(const Card& card, bool beside_others) {
  const std::string what = fmt::format("card {} ({})", card.index, card.name);
  bool inherited = false;
  if (std::string holder = TakeLock(card.uuid, what, inherited); !holder.empty()) {
    return holder;
  }
  const Strings programs = inherited ? Strings() : ProgramsOn(card);  // On an ancestor's card, they are the ancestor's.
  if (programs.empty() || beside_others) {
    shared_ = shared_ || !programs.empty();
    return "";
  }
  locks_.pop_back();
  return fmt::format("{} is in use by {}{}", what, Some(programs),
                     needs_.exclusive ? "" : "; --share-card runs beside other programs");
}

// The driver does not say which MIG instance a process is on. Instances are walled off from each other, so only the
// lease, which also wants the link and the clocks, minds what else is on the whole card.
Strings CardHold::ProgramsOn(const Card& card) {
  if (!work_) {
    work_ = WorkOnCards();
  }
  Strings programs;
  for (const measure::CardProcess& process : *work_) {
    if (process.card == card.uuid || (needs_.exclusive && process.card == card.board)) {
      const std::string name = process.program.empty() ? "" : fmt::format(" ({})", Printable(Cut(process.program, 40)));
      programs.push_back("pid " + process.pid + name);
    }
  }
  return programs;
}

std::string CardHold::TakeLock(const std::string& name, const std::string& what, bool& inherited) {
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
  return TakeLock(name + "+", what, inherited);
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
