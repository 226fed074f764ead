#include "tools/assay/base/pattern_index.h"

#include <algorithm>

namespace assay {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// A negated pattern can only take a match away, so it needs no key.
bool IsNegated(const std::string& pattern) { return pattern.starts_with('!'); }

// The texts between a pattern's wildcards. Every path that it matches holds each of them.
NameSet LiteralTexts(std::string pattern) {
  if (const std::size_t open = pattern.find('['); open != kNone) {
    const std::size_t close = pattern.rfind(']');
    const bool closed = close != kNone && close > open;
    pattern.replace(open, closed ? close - open + 1 : kNone, "*");
  }
  std::ranges::replace(pattern, '?', '*');
  std::ranges::replace(pattern, '\\', '*');
  NameSet texts;
  for (const std::string_view piece : Split(pattern, '*')) {
    texts.emplace(Trim(piece, "/ "));
  }
  texts.erase("");
  return texts;
}

// The text that the fewest patterns share, and the longest of those. With no text, the key is in every path.
std::string_view Rarest(const NameSet& texts, const std::map<std::string, int>& uses) {
  if (texts.empty()) {
    return "";
  }
  return *std::ranges::min_element(
      texts, {}, [&](const std::string& text) { return std::pair(uses.at(text), -std::ssize(text)); });
}

void KeepEachOnce(std::vector<PatternKeys::Key>& keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
}

}  // namespace

PatternKeys::PatternKeys(const std::vector<Strings>& lists) : nodes_(1) {
  std::map<std::string, NameSet> texts_by_pattern;
  for (const Strings& list : lists) {
    for (const std::string& pattern : list) {
      if (!IsNegated(pattern)) {
        texts_by_pattern[pattern] = LiteralTexts(pattern);
      }
    }
  }
  std::map<std::string, int> uses;
  for (const auto& [pattern, texts] : texts_by_pattern) {
    for (const std::string& text : texts) {
      ++uses[text];
    }
  }
  for (const auto& [pattern, texts] : texts_by_pattern) {
    by_pattern_[pattern] = Add(Rarest(texts, uses));
  }
}

PatternKeys::Key PatternKeys::Add(std::string_view text) {
  Key node = 0;
  for (const char letter : text) {
    if (nodes_[node].letters.find(letter) == kNone) {
      nodes_[node].letters += letter;
      nodes_[node].children.push_back(nodes_.size());
      nodes_.emplace_back();
    }
    node = nodes_[node].children[nodes_[node].letters.find(letter)];
  }
  nodes_[node].ends_key = true;
  return node;
}

std::optional<std::vector<PatternKeys::Key>> PatternKeys::Of(const Strings& list) const {
  std::vector<Key> keys;
  for (const std::string& pattern : list) {
    if (const auto found = by_pattern_.find(pattern); found != by_pattern_.end()) {
      keys.push_back(found->second);
    } else if (!IsNegated(pattern)) {
      return std::nullopt;
    }
  }
  KeepEachOnce(keys);
  return keys;
}

std::vector<PatternKeys::Key> PatternKeys::In(std::string_view path) const {
  std::vector<Key> keys;
  if (by_pattern_.empty()) {
    return keys;
  }
  if (nodes_.front().ends_key) {
    keys.push_back(0);
  }
  for (; !path.empty(); path.remove_prefix(1)) {
    Key node = 0;
    for (const char letter : path) {
      const std::size_t child = nodes_[node].letters.find(letter);
      if (child == kNone) {
        break;
      }
      node = nodes_[node].children[child];
      if (nodes_[node].ends_key) {
        keys.push_back(node);
      }
    }
  }
  KeepEachOnce(keys);
  return keys;
}

struct GlobLists::Data {
  PatternKeys keys;
  std::vector<Globs> lists;
  std::map<PatternKeys::Key, std::vector<std::size_t>> lists_by_key;
};

GlobLists::GlobLists(const std::vector<Strings>& lists) {
  const auto data = std::make_shared<Data>(Data{PatternKeys(lists), {}, {}});
  for (const Strings& list : std::set<Strings>(lists.begin(), lists.end())) {
    const std::vector<PatternKeys::Key> keys = data->keys.Of(list).value();
    for (const PatternKeys::Key key : keys) {
      data->lists_by_key[key].push_back(data->lists.size());
    }
    data->lists.emplace_back(list);
  }
  data_ = data;
}

bool GlobLists::AnyMatches(std::string_view path, bool is_folder) const {
  for (const PatternKeys::Key key : data_->keys.In(path)) {
    for (const std::size_t list : data_->lists_by_key.at(key)) {
      if (data_->lists[list].MatchesAfresh(path, is_folder)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace assay
