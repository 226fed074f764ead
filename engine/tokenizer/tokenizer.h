// Text to token ids and back.
#pragma once

#include <array>
#include <span>

#include "engine/checked.h"
#include "engine/tokenizer/merger.h"
#include "engine/tokenizer/unicode.h"

namespace engine {

inline constexpr std::uint64_t kMaxTextBytes = 256 * kMiB;

struct EncodeOptions {
  bool add_bos = true;      // And EOS, where the vocabulary adds one.
  bool cut_control = true;  // Whether "<s>" in the text is that token. User-defined tokens are always cut.
};

// Safe to share between threads.
class Tokenizer {
 public:
  explicit Tokenizer(Vocabulary vocabulary);
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;

  // Takes any bytes, up to kMaxTextBytes.
  std::vector<TokenId> Encode(std::string_view text, EncodeOptions options = {}) const;

  // The bytes that a token stands for; none for a control token. Refuses an id out of range.
  std::string Decode(TokenId id) const;

  bool EndsGeneration(TokenId id) const;

 private:
  struct Output;

  // Which special tokens one pass over the text cuts.
  struct Cut {
    bool control;
    bool normalized;
  };

  // The longest special token that `text` starts with, or null.
  const SpecialToken* SpecialAt(std::string_view text, Cut cut) const;
  void EncodeAroundSpecials(std::string_view text, Cut cut, Output& output) const;
  void EncodeBetweenSpecials(std::string_view text, Cut cut, Output& output) const;
  bool NeedsPrefix(std::string_view word, std::size_t step, const Output& output) const;
  std::string_view Space() const { return vocabulary_.scheme == Scheme::kByteBpe ? " " : kMetaspace; }
  void EncodePlain(std::string_view text, Output& output) const;
  void EncodeSplit(std::string_view text, std::size_t step, Output& output) const;
  void EncodeWord(std::string_view word, Output& output) const;
  void EncodePart(std::string_view part, Output& output) const;
  void FallBack(std::string_view symbol, std::vector<TokenId>& ids) const;

  const Vocabulary vocabulary_;
  const Merger merger_;
  std::vector<Pattern> patterns_;  // The vocabulary's splits, then its late splits.
  std::unordered_map<std::string_view, const SpecialToken*> specials_;
  std::array<std::vector<std::size_t>, 256> special_lengths_;  // By first byte, longest first.
};

}  // namespace engine
