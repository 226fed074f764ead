// The machine's cards, as nvidia-smi reports them.
#pragma once

#include "tools/assay/config/config.h"

namespace assay {

struct Card {
  std::string index, uuid, name, driver, compute;
  std::int64_t memory = 0;  // A card that shares the host's memory reports none, and is given the host's.
  bool visible = true;      // Under the CUDA_VISIBLE_DEVICES that assay itself was given.
};

struct CardList {
  std::vector<Card> cards;
  std::string why_none;

  // The visible cards that meet the needs. Throws NotMeasured when they are too few.
  std::vector<Card> Eligible(const CardNeeds& needs) const;
};

// Asks nvidia-smi once in a process's life.
const CardList& MachineCards();

// The compute processes on each card, by UUID. Processes are counted because not every card reports memory in use.
std::map<std::string, Strings> CardProcesses();

// What a result says of the cards that it ran on.
struct CardDescription {
  std::string card, compute, driver;
  bool operator==(const CardDescription&) const = default;
};
CardDescription Describe(const std::vector<Card>& cards);

}  // namespace assay
