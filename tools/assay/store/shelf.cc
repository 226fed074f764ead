#include "tools/assay/store/shelf.h"

#include <array>
#include <charconv>
#include <random>
#include <ranges>

namespace assay {
namespace {

constexpr std::string_view kFinished = ".jsonl";
constexpr std::string_view kStarted = ".started";

fs::path FolderOf(const fs::path& state, ShelfKind kind) {
  constexpr std::array kNames = {"gate", "mutant", "generated", "proof", "probe", "campaign", "tests"};
  return state / "store" / kNames.at(static_cast<std::size_t>(kind));
}

// Nothing for any other file, such as the draft of one.
std::optional<Shelf::Item> ParseName(const fs::path& folder, std::string_view name) {
  const bool finished = name.ends_with(kFinished);
  const std::vector<std::string_view> parts = Split(name, '-');
  if ((!finished && !name.ends_with(kStarted)) || parts.size() != 3) {
    return std::nullopt;
  }
  std::int64_t order = 0;
  std::from_chars(name.data(), name.data() + name.size(), order);
  return Shelf::Item{order, std::string(parts[1]), folder / name, finished};
}

}  // namespace

Strings Shelf::Item::Records() const {
  const std::string text = ReadFile(file);
  const std::vector<std::string_view> lines = Split(text, '\n');
  return {lines.begin(), lines.end()};
}

Shelf::Shelf(const fs::path& state, ShelfKind kind, const std::string& subject)
    : folder_(FolderOf(state, kind) / subject) {}

Strings Shelf::Subjects(const fs::path& state, ShelfKind kind) { return ListFolder(FolderOf(state, kind)); }

std::vector<Shelf::Item> Shelf::Items() const {
  std::vector<Item> items;
  for (const std::string& name : ListFolder(folder_)) {
    if (std::optional<Item> item = ParseName(folder_, name)) {
      items.push_back(std::move(*item));
    }
  }
  return items;
}

std::vector<Shelf::Item> Shelf::ItemsOf(const std::string& content) const {
  std::vector<Item> items = Items();
  std::erase_if(items, [&](const Item& item) { return item.content != content; });
  return items;
}

std::int64_t Shelf::Add(const std::string& content, const Strings& records) const {
  const std::int64_t order = NextOrder();
  Insert(order, content, records);
  return order;
}

void Shelf::Insert(std::int64_t order, const std::string& content, const Strings& records) const {
  std::string text;
  for (const std::string& record : records) {
    text += record + "\n";
  }
  WriteAtomic(NewFile(order, content, kFinished), text);
}

StartMark Shelf::MarkStart(const std::string& content) const {
  const fs::path file = NewFile(NextOrder(), content, kStarted);
  WriteAtomic(file, "");
  return StartMark(file);
}

void Shelf::KeepLatest(std::size_t count) const {
  const std::vector<Item> items = Items();
  for (std::size_t i = 0; i + count < items.size(); ++i) {
    fs::remove(items[i].file);
  }
}

std::int64_t Shelf::NextOrder() const {
  const Strings names = ListFolder(folder_);
  for (const std::string& name : std::views::reverse(names)) {
    if (const std::optional<Item> last = ParseName(folder_, name)) {
      return std::max(NowMicroseconds(), last->order + 1);
    }
  }
  return NowMicroseconds();
}

fs::path Shelf::NewFile(std::int64_t order, const std::string& content, std::string_view extension) const {
  return folder_ / fmt::format("{:017}-{}-{:08x}{}", order, content, std::random_device()(), extension);
}

}  // namespace assay
