#include "tools/assay/process/cards.h"

#include <unistd.h>

#include <algorithm>

namespace assay {
namespace {

using measure::CardInfo;
using Places = std::vector<std::size_t>;  // In nvidia-smi's list.

std::string NvidiaSmi(const Strings& arguments) {
  Strings argv = arguments;
  argv.insert(argv.begin(), "nvidia-smi");
  const Captured answer = Capture({.argv = argv, .timeout_s = 60});
  if (answer.code != 0) {
    throw NotMeasured(Printable(Cut(Trim(answer.err + answer.out), 200)));
  }
  return answer.out;
}

bool IsUuid(std::string_view item) { return item.starts_with("GPU-") || item.starts_with("MIG-"); }

// The card that an index or the start of a UUID names. A divided card stands for its first instance.
std::optional<std::size_t> Named(std::string_view item, const std::vector<CardInfo>& listed) {
  std::optional<std::size_t> first;
  NameSet matches;
  for (std::size_t place = 0; place < listed.size(); ++place) {
    const CardInfo& card = listed[place];
    const std::string& uuid = item.starts_with("MIG-") ? card.uuid : card.board;
    if (IsUuid(item) ? uuid.starts_with(item) : card.index == item) {
      matches.insert(uuid);
      first = first.value_or(place);
    }
  }
  return matches.size() == 1 ? first : std::nullopt;
}

struct NamedCards {
  Places places;
  bool has_index = false;
};

// As CUDA reads CUDA_VISIBLE_DEVICES: up to the first item that names no card.
NamedCards ReadList(std::string_view list, const std::vector<CardInfo>& listed) {
  NamedCards selection;
  for (const std::string_view item : Split(list, ',')) {
    const std::optional<std::size_t> place = Named(Trim(item), listed);
    if (!place || std::ranges::count(selection.places, *place) > 0) {
      break;
    }
    selection.places.push_back(*place);
    selection.has_index = selection.has_index || !IsUuid(Trim(item));
  }
  return selection;
}

// CUDA numbers unlike cards by a guess at their speed, which it does not publish. Like cards are in nvidia-smi's order.
bool IndicesAreKnown(const std::vector<CardInfo>& listed, const Env& env) {
  const auto is_like_the_first = [&](const CardInfo& card) { return card.model == listed.front().model; };
  return Lookup(env, "CUDA_DEVICE_ORDER") == "PCI_BUS_ID" || std::ranges::all_of(listed, is_like_the_first);
}

std::string WhyIndicesAreUnknown(std::string_view list, const std::vector<CardInfo>& listed) {
  Strings choices;
  for (const CardInfo& card : listed) {
    choices.push_back(fmt::format("{} ({})", card.uuid, card.name()));
  }
  return fmt::format(
      "CUDA_VISIBLE_DEVICES is '{}', and CUDA may number unlike cards in another order than nvidia-smi does; set "
      "CUDA_DEVICE_ORDER=PCI_BUS_ID, or name the card by its UUID: {}",
      Printable(list), Some(choices));
}

Card CardOf(const CardInfo& card) {
  const std::int64_t host_memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return {.index = card.index,
          .uuid = card.uuid,
          .name = card.name(),
          .driver = card.driver,
          .compute = card.compute,
          .memory = card.memory.value_or(host_memory),
          .board = card.profile.empty() ? "" : card.board};
}

// Without an order from the user, the largest come first, so that a small card for the display comes last.
CardList EveryCard(const std::vector<CardInfo>& listed, const Env& env) {
  CardList list{.why_none = "nvidia-smi lists none, or only MIG cards that have no instance"};
  std::ranges::transform(listed, std::back_inserter(list.cards), CardOf);
  if (Lookup(env, "CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    std::ranges::stable_sort(list.cards, std::greater(), &Card::memory);
  }
  return list;
}

CardList OnlyVisible(const Places& visible, const std::vector<CardInfo>& listed, std::string why_none) {
  CardList list{.why_none = std::move(why_none)};
  for (const std::size_t place : visible) {
    list.cards.push_back(CardOf(listed[place]));
  }
  for (std::size_t place = 0; place < listed.size(); ++place) {
    if (std::ranges::count(visible, place) == 0) {
      list.cards.emplace_back(CardOf(listed[place])).visible = false;
    }
  }
  return list;
}

CardList ListCards() {
  try {
    return ArrangeCards(measure::CardReader(NvidiaSmi).Cards(), CurrentEnv());
  } catch (const NotMeasured& error) {
    return {.why_none = error.what()};
  }
}

// A process cannot count on seeing a second MIG instance, nor a whole card beside one.
bool Suits(const Card& card, const CardNeeds& needs) {
  const bool may_be_instance = needs.gpus.value_or(0) <= 1;
  return ParseCompute(card.compute).value_or(0) >= needs.min_compute && card.memory >= needs.min_memory &&
         (card.board.empty() || may_be_instance);
}

}  // namespace

CardList ArrangeCards(const std::vector<CardInfo>& listed, const Env& env) {
  const auto list = env.find("CUDA_VISIBLE_DEVICES");
  if (list == env.end() || listed.empty()) {
    return EveryCard(listed, env);
  }
  const NamedCards selection = ReadList(list->second, listed);
  if (!selection.has_index || IndicesAreKnown(listed, env)) {
    return OnlyVisible(selection.places, listed, fmt::format("CUDA_VISIBLE_DEVICES is '{}'", Printable(list->second)));
  }
  if (selection.places.size() == listed.size()) {
    return EveryCard(listed, env);
  }
  return OnlyVisible({}, listed, WhyIndicesAreUnknown(list->second, listed));
}

std::vector<Card> CardList::Eligible(const CardNeeds& needs) const {
  std::vector<Card> eligible;
  Strings seen;
  for (const Card& card : cards) {
    if (!card.visible) {
      continue;
    }
    seen.push_back(fmt::format("{} (compute {}, {:.1f} GiB)", card.name, card.compute, card.memory / 0x1p30));
    if (Suits(card, needs)) {
      eligible.push_back(card);
    }
  }
  if (std::ssize(eligible) >= needs.gpus.value_or(0)) {
    return eligible;
  }
  if (seen.empty()) {
    throw NotMeasured("no card: " + why_none);
  }
  const bool has_instances = std::ranges::any_of(cards, [](const Card& card) { return !card.board.empty(); });
  std::string wanted = Count(*needs.gpus, has_instances && *needs.gpus > 1 ? "whole card" : "card");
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

std::vector<measure::CardProcess> WorkOnCards() {
  try {
    return measure::CardReader(NvidiaSmi).Work();
  } catch (const NotMeasured& error) {
    throw NotMeasured(fmt::format("cannot tell whether the card is free: {}", error.what()));
  }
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
