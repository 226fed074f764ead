#include "engine/tokenizer/merger.h"

#include <queue>

#include "engine/error.h"
#include "engine/tokenizer/unicode.h"

namespace engine {
namespace {

constexpr std::size_t kMaxMerges = 1 << 24;  // A float counts ranks exactly up to here.
constexpr std::size_t kMaxScoredPieceBytes = 1024;
constexpr int kNeighbourBits = 22;

std::uint64_t PairKey(std::uint32_t left, std::uint32_t right) { return std::uint64_t{left} << 32 | right; }

std::size_t NeighbourSlot(std::string_view left, std::string_view right) {
  const auto packed = [](std::string_view character) {
    std::uint32_t bits = 0;
    for (const std::uint8_t byte : character) bits = bits << 8 | byte;
    return bits;
  };
  return PairKey(packed(left), packed(right)) * 0x9E3779B97F4A7C15U >> (64 - kNeighbourBits);
}

// A symbol, kept at the index of its first byte. `end` is 0 where none starts.
struct Node {
  std::uint32_t previous = 0;
  std::uint32_t end = 0;
  std::int32_t number = kNoToken;
};

// A pair that could merge when it was queued. It is stale once either side has grown.
struct Candidate {
  float order;
  std::uint32_t start;
  std::uint32_t end;
  std::int32_t result;
  bool operator>(const Candidate& other) const {
    return order != other.order ? order > other.order : start > other.start;
  }
};

}  // namespace

Merger::Merger(const Vocabulary& vocabulary)
    : pieces_(static_cast<std::int32_t>(vocabulary.pieces.size())), neighbours_(1 << kNeighbourBits) {
  if (vocabulary.merges.size() > kMaxMerges) Refuse(Fault::kOverLimit, "over the limit of {} merges", kMaxMerges);
  numbers_.reserve(pieces_);
  for (std::int32_t id = 0; id < pieces_; ++id) numbers_[vocabulary.pieces[id]] = id;
  for (std::size_t rank = 0; rank < vocabulary.merges.size(); ++rank) {
    AddRule(vocabulary.merges[rank].first, vocabulary.merges[rank].second, static_cast<float>(rank));
  }
  if (vocabulary.scheme != Scheme::kSentencePiece) return;
  for (const std::string& piece : vocabulary.pieces)
    AddRulesThatMake(piece, static_cast<float>(-vocabulary.scores[Find(piece)]));
}

std::int32_t Merger::Number(std::string_view text) const {
  const auto found = numbers_.find(text);
  return found == numbers_.end() ? kNoToken : found->second;
}

std::int32_t Merger::GiveNumber(std::string_view text) {
  const std::int32_t known = Number(text);
  if (known != kNoToken) return known;
  const auto number = static_cast<std::int32_t>(pieces_ + other_texts_.size());
  numbers_.emplace(other_texts_.emplace_back(text), number);
  return number;
}

void Merger::AddRule(std::string_view left, std::string_view right, float order) {
  if (left.empty() || right.empty()) return;
  rules_.emplace(PairKey(GiveNumber(left), GiveNumber(right)),
                 Rule{order, GiveNumber(std::string(left).append(right))});
  while (FirstCharacter(left).size() < left.size()) left.remove_prefix(FirstCharacter(left).size());
  neighbours_[NeighbourSlot(left, FirstCharacter(right))] = true;
}

// SentencePiece joins any two symbols that spell a piece, and a symbol is a character or a piece.
void Merger::AddRulesThatMake(std::string_view piece, float order) {
  if (piece.size() > kMaxScoredPieceBytes)
    Refuse(Fault::kOverLimit, "a token is over the limit of {} bytes", kMaxScoredPieceBytes);
  const auto is_symbol = [this](std::string_view text) {
    return FirstCharacter(text) == text || Find(text) != kNoToken;
  };
  for (std::size_t cut = 0; cut < piece.size(); cut += FirstCharacter(piece.substr(cut)).size()) {
    if (cut > 0 && is_symbol(piece.substr(0, cut)) && is_symbol(piece.substr(cut)))
      AddRule(piece.substr(0, cut), piece.substr(cut), order);
  }
}

std::string_view Merger::FirstPart(std::string_view word) const {
  std::string_view last = FirstCharacter(word);
  std::size_t length = last.size();
  while (length < word.size()) {
    const std::string_view next = FirstCharacter(word.substr(length));
    if (!neighbours_[NeighbourSlot(last, next)]) break;
    length += next.size();
    last = next;
  }
  return word.substr(0, length);
}

std::vector<Merger::Symbol> Merger::Merge(std::string_view word) const {
  const auto size = static_cast<std::uint32_t>(word.size());
  std::vector<Node> nodes(size + 1);
  std::vector<Candidate> room;
  room.reserve(size);
  std::priority_queue queue(std::greater<>(), std::move(room));
  const auto offer = [&](std::uint32_t right) {
    if (right == 0 || right == size) return;
    const std::uint32_t left = nodes[right].previous;
    const auto rule = rules_.find(PairKey(nodes[left].number, nodes[right].number));
    if (rule != rules_.end()) queue.push({rule->second.order, left, nodes[right].end, rule->second.result});
  };
  const auto place = [&](std::uint32_t start, std::uint32_t end, std::int32_t number) {
    nodes[start].end = end;
    nodes[start].number = number;
    nodes[end].previous = start;
    offer(start);
  };
  for (std::uint32_t start = 0; start < size; start = nodes[start].end) {
    const std::string_view character = FirstCharacter(word.substr(start));
    place(start, start + character.size(), Number(character));
  }
  while (!queue.empty()) {
    const Candidate best = queue.top();
    queue.pop();
    const std::uint32_t right = nodes[best.start].end;
    if (right == 0 || nodes[right].end != best.end) continue;
    nodes[right].end = 0;
    place(best.start, best.end, best.result);
    offer(best.end);
  }
  std::vector<Symbol> symbols;
  for (std::uint32_t start = 0; start < size; start = nodes[start].end) {
    symbols.push_back({word.substr(start, nodes[start].end - start), AsToken(nodes[start].number)});
  }
  return symbols;
}

}  // namespace engine
