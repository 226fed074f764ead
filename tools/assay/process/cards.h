// The machine's cards, and which of them a gate may have.
#pragma once

#include "probes/measure/card_reader.h"
#include "tools/assay/base/process.h"
#include "tools/assay/config/config.h"

namespace assay {

struct Card {
  std::string index, uuid, name, driver, compute;
  std::int64_t memory = 0;  // A card that shares the host's memory reports none, and is given the host's.
  bool visible = true;      // Under the CUDA_VISIBLE_DEVICES that assay itself was given.
  std::string board;        // For a MIG instance, the UUID of the whole card.
};

struct CardList {
  std::vector<Card> cards;  // In the order in which gates get them.
  std::string why_none;

  // The visible cards that meet the needs. Throws NotMeasured when they are too few.
  std::vector<Card> Eligible(const CardNeeds& needs) const;
};

// The cards that nvidia-smi listed, as a process with these variables would have them.
CardList ArrangeCards(const std::vector<measure::CardInfo>& listed, const Env& env);

// Asks nvidia-smi once in a process's life.
const CardList& MachineCards();

// The programs that compute on any card now. Throws NotMeasured when that cannot be told.
std::vector<measure::CardProcess> WorkOnCards();

// What a result says of the cards that it ran on.
struct CardDescription {
  std::string card, compute, driver;
  bool operator==(const CardDescription&) const = default;
};
CardDescription Describe(const std::vector<Card>& cards);

}  // namespace assay
