// Everything that defines a tokenizer, whichever file it came from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/gguf/metadata.h"

namespace engine {

using TokenId = std::int32_t;

inline constexpr std::uint64_t kMaxPieces = 1 << 22;

enum class Scheme {
  kSentencePiece,  // Spaces become U+2581, and the pair whose joined piece scores highest merges first.
  kMetaspaceBpe,   // Spaces become U+2581, and pairs merge by rank.
  kByteBpe,        // Each byte is respelled as a printable character, and pairs merge by rank.
};

// A piece that is cut out of the text whole, before anything else happens to it.
struct SpecialToken {
  TokenId id = 0;
  bool control = false;  // Cut only on request, and never shown in decoded text.
  bool eats_space_before = false;
  bool eats_space_after = false;
  bool normalized = false;  // Looked for only in what the others leave, once that is normalized.
};

// At one step of the splitting, each word that does not start with a space gets one.
struct WordPrefix {
  std::size_t step = 0;     // The number of splits that come before it.
  bool first_only = false;  // Only the word at the very start of the text.
};

struct Vocabulary {
  Scheme scheme = Scheme::kByteBpe;
  std::vector<std::string> pieces;
  std::vector<double> scores;                               // One for each piece, for SentencePiece.
  std::vector<std::pair<std::string, std::string>> merges;  // Best first, for BPE.
  std::vector<SpecialToken> specials;

  // Patterns that split text into words, each applied to the results of the one before. Matches and the gaps between
  // them are both words. The late ones see the text after its bytes were respelled.
  std::vector<std::string> splits;
  std::vector<std::string> late_splits;
  std::optional<WordPrefix> word_prefix;

  bool space_prefix = false;        // A space goes before each run of ordinary text.
  bool whole_words = false;         // A word that is a piece is not merged.
  bool whole_newline_runs = false;  // The same, for words of newlines only.
  bool composes = false;            // The text is normalized to Unicode's composed form.
  bool drops_early = false;         // A byte that has no piece is dropped before merging, not after.
  bool unicode_spaces = false;      // Special tokens eat any Unicode white space, not only ASCII's.

  std::vector<TokenId> before;  // Added around the text on request: BOS, and sometimes EOS.
  std::vector<TokenId> after;
  std::vector<TokenId> stops;  // Ids that end generation.
};

// The splits of a byte-level pre-tokenizer, by its GGUF name. Refuses an unknown name.
std::vector<std::string> NamedSplits(std::string_view name);

// "a b" as {"a", "b"}. The left side may itself be a space.
std::pair<std::string, std::string> ParseMerge(std::string_view merge);

Vocabulary VocabularyFromGguf(const gguf::Metadata& metadata);

// From the text of a Hugging Face tokenizer.json. Refuses by name any step that it would not reproduce.
Vocabulary VocabularyFromJson(std::string_view text);

// From a GGUF file or a tokenizer.json, told apart by content.
Vocabulary ReadVocabulary(const std::string& path);

}  // namespace engine
