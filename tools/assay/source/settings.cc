#include "tools/assay/source/settings.h"

#include <algorithm>

namespace assay {
namespace {

std::string Below(const std::string& outer, std::string_view key) {
  return Cut(outer.empty() ? std::string(key) : fmt::format("{}.{}", outer, key), 200);
}

bool IsTableHeader(const Tokens& tokens, std::size_t at) {
  const bool names_table = tokens[at + 1].word() || (tokens.Is(at + 1, "[") && tokens[at + 2].word());
  const bool on_one_line = !tokens[at + 1].starts_line && !tokens[tokens[at].closer].starts_line;
  return tokens.Is(at, "[") && tokens[at].starts_line && tokens[at].parent == kNoToken && names_table && on_one_line;
}

// A call adds its name to the key, and its first string names what it is about.
Setting InBracket(const Tokens& tokens, std::size_t at, Setting outer) {
  if (tokens.Is(at, "(") && tokens[at - 1].word()) {
    outer.key = Below(outer.key, tokens[at - 1].text);
    if (tokens[at + 1].string() && outer.owner.empty()) {
      outer.owner = Cut(tokens[at + 1].Unquoted(), 200);
    }
  }
  return outer;
}

void AddSettings(const Tokens& tokens, Span span, Setting outer, std::vector<Setting>& settings) {
  std::string key = outer.key;
  for (std::size_t at = span.first; at < span.end; at = tokens.Next(at)) {
    const Token& token = tokens[at];
    if (tokens.Is(at, ",") || (token.starts_line && token.parent == kNoToken)) {
      key = outer.key;
    }
    if (IsTableHeader(tokens, at)) {
      outer = {Below("", ReplaceAll(Join(tokens.Words(tokens.Inside(at)), ""), "\"", ""))};
    } else if (token.opens()) {
      AddSettings(tokens, tokens.Inside(at), InBracket(tokens, at, {key, outer.owner}), settings);
    } else if (tokens.IsAny(at + 1, {"=", ":", "+=", "."})) {
      key = Below(key, token.Unquoted());
    } else if (token.kind != Token::Kind::kMark && !tokens.Is(at + 1, "(")) {
      settings.push_back({key, outer.owner, std::string(token.Unquoted())});
      if (tokens[at - 2].Unquoted() == "name") {
        outer.owner = Cut(token.Unquoted(), 200);
      }
    }
  }
}

bool TestFollows(const Tokens& tokens, std::size_t first) {
  constexpr std::size_t kReach = 64;
  for (std::size_t at = first; at < first + kReach && !tokens.IsAny(at, {"endforeach", "ENDFOREACH"}); ++at) {
    if (HasPart(tokens[at].text.substr(0, 200), {"test", "tests", "gtest"})) {
      return true;
    }
  }
  return false;
}

void AddItems(const Tokens& tokens, Span span, Strings& items) {
  for (std::size_t at = span.first; at < span.end; ++at) {
    const bool is_cmake_word =
        tokens.syntax() == Syntax::kCMake && tokens[at].word() && !Contains(tokens[at].text, "$");
    if (tokens[at].string() || (is_cmake_word && !tokens.IsAny(at, {"IN", "LISTS", "ITEMS"}))) {
      items.emplace_back(tokens[at].Unquoted());
    }
  }
}

}  // namespace

std::vector<Setting> ReadSettings(std::string_view text) {
  const Tokens tokens(text, Syntax::kSettings);
  std::vector<Setting> settings;
  AddSettings(tokens, tokens.All(), {}, settings);
  return settings;
}

Strings CMakeLoopItems(std::string_view text) {
  const Tokens tokens(text, Syntax::kCMake);
  Strings items;
  NameSet lists;
  for (std::size_t at = 0; at < tokens.size(); at = tokens.Next(at)) {
    if (!tokens.IsAny(at, {"foreach", "FOREACH"})) {
      continue;
    }
    const Span written{at + 3, tokens.Next(at + 1) - 1};
    for (std::size_t item = written.first; item < written.end; ++item) {
      lists.emplace(Trim(tokens[item].text, "\"${}"));
    }
    if (TestFollows(tokens, written.end)) {
      AddItems(tokens, written, items);
    }
  }
  for (std::size_t at = 0; at < tokens.size(); at = tokens.Next(at)) {
    const std::size_t name = tokens.Is(at + 2, "APPEND") ? at + 3 : at + 2;
    if (tokens.IsAny(at, {"set", "SET", "list", "LIST"}) && lists.contains(tokens[name].text)) {
      AddItems(tokens, {name + 1, tokens.Next(at + 1) - 1}, items);
    }
  }
  return items;
}

Strings MesonOrBazelLoopItems(std::string_view text) {
  if (!Contains(text, "test")) {
    return {};
  }
  const Tokens tokens(text, Syntax::kPython);
  Strings items;
  NameSet lists;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens.IsAny(at, {"foreach", "for"})) {
      const std::size_t list = tokens.Find({at, at + 8}, {":", "in"}) + 1;
      lists.emplace(tokens[list].text);
      AddItems(tokens, tokens.Inside(list), items);
    }
  }
  for (std::size_t at = 0; at < tokens.size(); at = tokens.Next(at)) {
    if (lists.contains(tokens[at].text) && tokens.IsAny(at + 1, {"=", "+="})) {
      AddItems(tokens, {at + 2, tokens.Next(at + 2)}, items);
    }
  }
  return items;
}

}  // namespace assay
