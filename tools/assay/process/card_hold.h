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

class CardHold {
 public:
  // Waits for the locks, and for other programs to leave the cards. Throws NotMeasured when that takes too long.
  CardHold(const CardNeeds& needs, const std::string& purpose, double wait_seconds, const Progress& progress);

  const std::vector<Card>& cards() const { return cards_; }
  std::vector<int> locks() const;

  // Shows the child its cards alone, and tells it what is held.
  void Export(Env& env) const;

 private:
  std::string Attempt(const std::vector<Card>& eligible);
  std::string Take(const std::string& name, const std::string& what, bool& inherited);

  CardNeeds needs_;
  std::string purpose_, token_;
  std::vector<Card> cards_;
  std::vector<FileLock> locks_;
};

}  // namespace assay
