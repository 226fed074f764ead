// The merging of one word's characters into pieces, by score or by rank.
#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/tokenizer/vocabulary.h"

namespace engine {

inline constexpr TokenId kNoToken = -1;

class Merger {
 public:
  struct Symbol {
    std::string_view text;
    TokenId id;  // kNoToken when the text is no piece.
  };

  // Keeps views into `vocabulary`.
  explicit Merger(const Vocabulary& vocabulary);

  // The id of a piece, or kNoToken.
  TokenId Find(std::string_view piece) const { return AsToken(Number(piece)); }

  // A start of `word` that can be merged apart from the rest. It ends where no merge holds the two characters on either
  // side, so cutting there changes no result and keeps the work for each part small.
  std::string_view FirstPart(std::string_view word) const;

  // Merges the best pair, the leftmost among equals, until none is left. Takes O(n log n).
  std::vector<Symbol> Merge(std::string_view word) const;

 private:
  struct Rule {
    float order;  // Lower merges first.
    std::int32_t result;
  };

  // Every text that a rule mentions has a number: its id if it is a piece, or one past the ids. Others have kNoToken.
  std::int32_t Number(std::string_view text) const;
  std::int32_t GiveNumber(std::string_view text);
  TokenId AsToken(std::int32_t number) const { return number < pieces_ ? number : kNoToken; }

  void AddRule(std::string_view left, std::string_view right, float order);
  void AddRulesThatMake(std::string_view piece, float order);

  std::int32_t pieces_;
  std::deque<std::string> other_texts_;
  std::unordered_map<std::string_view, std::int32_t> numbers_;
  std::unordered_map<std::uint64_t, Rule> rules_;  // By the numbers of the two sides.
  std::vector<bool> neighbours_;                   // By a hash of two characters. A collision only makes a part longer.
};

}  // namespace engine
