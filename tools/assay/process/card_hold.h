// Holding cards against every other assay on the machine.
//
// Each card has a lock named after its UUID. The lease is every card's lock and the host's. Locks are taken all
// together or not at all, so two waiters cannot deadlock. An assay below a gate finds its ancestor's locks in the
// environment and takes a lock of the next level instead, so that its own gates take turns on the ancestor's cards.
#pragma once

#include "tools/assay/process/cards.h"
#include "tools/assay/process/file_lock.h"

namespace assay {

// The lease, for a child that sees the cards as its caller does.
inline constexpr CardNeeds kLease{.gpus = std::nullopt, .exclusive = true};

// How to get cards that something else is using.
struct CardPatience {
  double wait_s = 0;
  bool share = false;  // A card with other programs on it will do when none is idle. The lease never shares.
};

class CardHold {
 public:
  // Waits for the locks, and for other programs to leave the cards. Throws NotMeasured when that takes too long.
  CardHold(const CardNeeds& needs, const std::string& purpose, const CardPatience& patience, const Progress& progress);

  const std::vector<Card>& cards() const { return cards_; }
  std::vector<int> locks() const;
  // Whether other programs were on its cards when it took them.
  bool shared() const { return shared_; }

  // Shows the child its cards alone, and tells it what is held.
  void Export(Env& env) const;

 private:
  // Each of these returns what stands in the way, or nothing when it has succeeded.
  std::string Attempt(const std::vector<Card>& eligible, bool share);
  std::string TakeLease(const std::vector<Card>& eligible);
  std::string TakeEnough(const std::vector<Card>& eligible, bool beside_others);
  std::string TakeCard(const Card& card, bool beside_others);
  std::string TakeLock(const std::string& name, const std::string& what, bool& inherited);

  Strings ProgramsOn(const Card& card);

  CardNeeds needs_;
  std::string purpose_, token_;
  std::vector<Card> cards_;
  std::vector<FileLock> locks_;
  bool shared_ = false;
  std::optional<std::vector<measure::CardProcess>> work_;  // Read once in an attempt, when a card's lock is ours.
};

}  // namespace assay
