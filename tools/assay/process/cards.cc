#include "tools/assay/process/cards.h"

#include <unistd.h>

#include <algorithm>

namespace assay {
namespace {

// The rows of a query. Throws NotMeasured when the driver gives no answer.
std::vector<Strings> Query(const std::string& query, std::size_t columns) {
  const Captured answer = Capture({.argv = {"nvidia-smi", query, "--format=csv,noheader,nounits"}, .timeout_s = 60});
  if (answer.code != 0) {
    throw NotMeasured(Printable(Cut(Trim(answer.err + answer.out), 200)));
  }
  std::vector<Strings> rows;
  for (const std::string_view line : Split(answer.out, '\n')) {
    Strings row;
    for (const std::string_view cell : Split(line, ',')) {
      row.emplace_back(Trim(cell));
    }
    if (row.size() >= columns) {
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

// As CUDA reads it: indices or the starts of UUIDs, up to the first that names no card.
void ApplyVisibility(std::string_view list, std::vector<Card>& cards) {
  for (Card& card : cards) {
    card.visible = false;
  }
  for (std::string_view item : Split(list, ',')) {
    item = Trim(item);
    const auto named = std::ranges::find_if(cards, [item](const Card& card) {
      return card.index == item || (item.starts_with("GPU-") && card.uuid.starts_with(item));
    });
    if (named == cards.end()) {
      return;
    }
    named->visible = true;
  }
}

CardList ListCards() {
  CardList list;
  try {
    for (const Strings& row : Query("--query-gpu=index,uuid,name,driver_version,compute_cap,memory.total", 6)) {
      const std::int64_t host_memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
      list.cards.push_back({row[0], row[1], row[2], row[3], row[4], ParseSize(row[5] + "M").value_or(host_memory)});
    }
    list.why_none = "nvidia-smi lists none";
  } catch (const NotMeasured& error) {
    list.why_none = error.what();
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES"); visible != nullptr && !list.cards.empty()) {
    ApplyVisibility(visible, list.cards);
    list.why_none = fmt::format("CUDA_VISIBLE_DEVICES is '{}'", Printable(visible));
  }
  return list;
}

}  // namespace

std::vector<Card> CardList::Eligible(const CardNeeds& needs) const {
  std::vector<Card> eligible;
  Strings seen;
  for (const Card& card : cards) {
    if (!card.visible) {
      continue;
    }
    seen.push_back(fmt::format("{} (compute {}, {:.1f} GiB)", card.name, card.compute, card.memory / 0x1p30));
    if (ParseCompute(card.compute).value_or(0) >= needs.min_compute && card.memory >= needs.min_memory) {
      eligible.push_back(card);
    }
  }
  if (std::ssize(eligible) >= needs.gpus.value_or(0)) {
    return eligible;
  }
  if (seen.empty()) {
    throw NotMeasured("no card: " + why_none);
  }
  std::string wanted = Count(*needs.gpus, "card");
  if (needs.min_compute > 0) {
    wanted += fmt::format(", compute {:.1f} or later", needs.min_compute / 10.0);
  }
  if (needs.min_memory > 0) {
    wanted += fmt::format(", memory {:.1f} GiB or more", needs.min_memory / 0x1p30);
  }
  throw NotMeasured(fmt::format("needs {}; this machine has {}", wanted, Some(seen)));
}

const CardList& MachineCards() {
  static const CardList kList = ListCards();
  return kList;
}

std::map<std::string, Strings> CardProcesses() {
  std::map<std::string, Strings> processes;
  try {
    for (const Strings& row : Query("--query-compute-apps=gpu_uuid,pid", 2)) {
      processes[row[0]].push_back(row[1]);
    }
  } catch (const NotMeasured& error) {
    throw NotMeasured(fmt::format("cannot tell whether the card is free: {}", error.what()));
  }
  return processes;
}

CardDescription Describe(const std::vector<Card>& cards) {
  Strings names, computes;
  for (const Card& card : cards) {
    names.push_back(card.name);
    if (!Has(computes, card.compute)) {
      computes.push_back(card.compute);
    }
  }
  return {Join(names, " + "), Join(computes, "+"), cards.empty() ? "" : cards.front().driver};
}

}  // namespace assay
