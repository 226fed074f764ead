#include "tools/assay/config/placeholders.h"

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

// What Go's templates and awk have alone between double braces.
const Strings kWordsOfOtherLanguages = {"end", "else", "break", "continue", "print", "next", "exit"};

constexpr std::size_t kBraces = 2;

// `word` is empty for an escaped placeholder.
using Replacement = std::function<std::string(std::string_view placeholder, std::string_view word)>;

std::string Replace(std::string_view text, const Replacement& replacement) {
  thread_local Regex placeholder(R"(\{\{(?:\{\{ *+[A-Za-z_][\w-]*+ *+\}\}| *+([A-Za-z_][\w-]*+) *+)\}\})");
  std::string replaced;
  std::size_t at = 0;
  for (; placeholder.Search(text, at); at = placeholder.End()) {
    const std::string_view whole = placeholder.Group(0);
    replaced += text.substr(at, placeholder.End() - whole.size() - at);
    replaced += replacement(whole, placeholder.Group(1));
  }
  return replaced.append(text.substr(at));
}

}  // namespace

std::string Placeholders::TextOf(std::string_view placeholder, std::string_view word, const TomlValue& place) const {
  if (word.empty()) {
    return std::string(placeholder.substr(kBraces, placeholder.size() - 2 * kBraces));
  }
  if (const auto found = values_.find(word); found != values_.end()) {
    budget_.Spend(place, found->second.text.size());
    return found->second.text;
  }
  if (Has(kWordsOfOtherLanguages, word)) {
    return std::string(placeholder);
  }
  Strings known;
  for (const auto& item : values_) {
    known.push_back("{{" + item.first + "}}");
  }
  place.Refuse(Unknown("placeholder", placeholder, known) + " As text, it is written " +
               EscapePlaceholders(Cut(placeholder, 100)));
}

std::string Placeholders::Fill(const std::string& text, const TomlValue& place) const {
  if (values_.empty()) {
    return text;
  }
  budget_.Spend(place, text.size());
  return Replace(text,
                 [&](std::string_view placeholder, std::string_view word) { return TextOf(placeholder, word, place); });
}

TomlValue Placeholders::FillTable(const TomlValue& table, std::size_t depth) const {
  std::vector<TomlValue> members;
  NameSet keys;
  for (const TomlValue& member : table.Members()) {
    const std::string key = Fill(member.key(), member);
    if (!keys.insert(key).second) {
      member.Refuse(fmt::format("`{}` has the key '{}' twice once its placeholders are filled", table.key(), key));
    }
    members.push_back(Fill(member, depth + 1).WithKey(key));
  }
  return table.WithMembers(std::move(members));
}

TomlValue Placeholders::Fill(const TomlValue& value, std::size_t depth) const {
  if (values_.empty()) {
    return value;
  }
  if (depth > kMaxExpansionDepth) {
    value.Refuse(fmt::format("values may be nested at most {} deep", kMaxExpansionDepth));
  }
  if (value.is_string()) {
    return value.WithText(Fill(value.String(), value));
  }
  budget_.Spend(value, 0);
  if (!value.is_list()) {
    return value.is_table() ? FillTable(value, depth) : value;
  }
  std::vector<TomlValue> items = value.Items();
  for (TomlValue& item : items) {
    item = Fill(item, depth + 1);
  }
  return value.WithItems(std::move(items));
}

TomlValue Placeholders::FillTyped(const TomlValue& value) const {
  std::vector<TomlValue> items = value.Items();
  for (TomlValue& item : items) {
    const std::string text = item.is_string() ? item.String() : "";
    const auto found = values_.find(Trim(text, "{ }"));
    const bool is_typed = found != values_.end() && found->second.typed && PlaceholdersIn(text).contains(found->first);
    const TomlValue filled = Fill(item);
    item = is_typed ? found->second.typed->WithKey(value.key()) : filled;
  }
  return value.is_list() ? value.WithItems(std::move(items)) : items.front();
}

NameSet PlaceholdersIn(std::string_view text) {
  NameSet words;
  Replace(text, [&](std::string_view, std::string_view word) { return *words.emplace(word).first; });
  words.erase("");
  return words;
}

std::string EscapePlaceholders(std::string_view text) {
  return Replace(text,
                 [](std::string_view placeholder, std::string_view) { return "{{" + std::string(placeholder) + "}}"; });
}

}  // namespace assay
