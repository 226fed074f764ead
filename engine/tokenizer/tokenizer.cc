#include "engine/tokenizer/tokenizer.h"

#include <algorithm>
#include <charconv>

namespace engine {
namespace {

constexpr std::size_t kMaxRememberedParts = 1 << 18;
constexpr std::size_t kMaxRememberedBytes = 64;

std::string BytePiece(std::uint8_t byte) { return fmt::format("<0x{:02X}>", byte); }

}  // namespace

struct Tokenizer::Output {
  std::vector<TokenId> ids;
  // Where in `ids` each part's tokens first appeared, and how many they are. Texts repeat their words.
  std::unordered_map<std::string, std::pair<std::size_t, std::size_t>> seen;
  bool past_special = false;
};

Tokenizer::Tokenizer(Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)), merger_(vocabulary_) {
  for (const std::string& source : vocabulary_.splits) patterns_.emplace_back(source);
  for (const std::string& source : vocabulary_.late_splits) patterns_.emplace_back(source);
  for (const SpecialToken& special : vocabulary_.specials) {
    const std::string& piece = vocabulary_.pieces[special.id];
    if (piece.empty()) continue;
    specials_.emplace(piece, &special);
    std::vector<std::size_t>& lengths = special_lengths_[static_cast<std::uint8_t>(piece.front())];
    const auto place = std::ranges::lower_bound(lengths, piece.size(), std::greater());
    if (place == lengths.end() || *place != piece.size()) lengths.insert(place, piece.size());
  }
}

const SpecialToken* Tokenizer::SpecialAt(std::string_view text, Cut cut) const {
  for (const std::size_t length : special_lengths_[static_cast<std::uint8_t>(text.front())]) {
    const auto found = specials_.find(text.substr(0, length));
    if (found == specials_.end()) continue;
    const SpecialToken* special = found->second;
    if (special->normalized == cut.normalized && (cut.control || !special->control)) return special;
  }
  return nullptr;
}

std::vector<TokenId> Tokenizer::Encode(std::string_view text, EncodeOptions options) const {
  if (text.size() > kMaxTextBytes) Refuse(Fault::kOverLimit, "the text is over the limit of {} bytes", kMaxTextBytes);
  Output output;
  if (options.add_bos) output.ids = vocabulary_.before;
  EncodeAroundSpecials(text, {options.cut_control, false}, output);
  if (options.add_bos) output.ids.insert(output.ids.end(), vocabulary_.after.begin(), vocabulary_.after.end());
  return std::move(output.ids);
}

void Tokenizer::EncodeAroundSpecials(std::string_view text, Cut cut, Output& output) const {
  for (std::size_t at = 0; at < text.size();) {
    const SpecialToken* special = SpecialAt(text.substr(at), cut);
    if (special == nullptr) {
      ++at;
      continue;
    }
    std::string_view plain = text.substr(0, at);
    if (special->eats_space_before) plain.remove_suffix(TrailingSpace(plain, vocabulary_.unicode_spaces));
    EncodeBetweenSpecials(plain, cut, output);
    output.ids.push_back(special->id);
    output.past_special = true;
    text.remove_prefix(at + vocabulary_.pieces[special->id].size());
    if (special->eats_space_after) text.remove_prefix(LeadingSpace(text, vocabulary_.unicode_spaces));
    at = 0;
  }
  EncodeBetweenSpecials(text, cut, output);
}

void Tokenizer::EncodeBetweenSpecials(std::string_view text, Cut cut, Output& output) const {
  if (cut.normalized) return EncodePlain(text, output);
  std::string composed;
  if (vocabulary_.composes) text = composed = ToNfc(text);
  EncodeAroundSpecials(text, {cut.control, true}, output);
}

void Tokenizer::EncodePlain(std::string_view text, Output& output) const {
  if (text.empty()) return;
  std::string spelled = (vocabulary_.space_prefix ? " " : "") + std::string(text);
  // Only a raw 0x20 is a space here. An overlong one, which decoding would turn into 0x20, is not.
  if (vocabulary_.scheme != Scheme::kByteBpe) spelled = ReplaceAll(spelled, " ", kMetaspace);
  if (vocabulary_.scheme != Scheme::kSentencePiece) spelled = DecodeLeniently(spelled);
  EncodeSplit(spelled, 0, output);
}

bool Tokenizer::NeedsPrefix(std::string_view word, std::size_t step, const Output& output) const {
  const std::optional<WordPrefix>& prefix = vocabulary_.word_prefix;
  if (!prefix || prefix->step != step || word.starts_with(Space())) return false;
  return !(prefix->first_only && output.past_special);
}

void Tokenizer::EncodeSplit(std::string_view text, std::size_t step, Output& output) const {
  std::string prefixed;
  if (NeedsPrefix(text, step, output)) text = prefixed.append(Space()).append(text);
  std::string respelled;
  if (step == vocabulary_.splits.size() && vocabulary_.scheme == Scheme::kByteBpe)
    text = respelled = RespellBytes(text);
  if (step == patterns_.size()) {
    EncodeWord(text, output);
  } else {
    patterns_[step].Split(text, [&](std::string_view part, bool) { EncodeSplit(part, step + 1, output); });
  }
}

void Tokenizer::EncodeWord(std::string_view word, Output& output) const {
  if (vocabulary_.whole_words || (vocabulary_.whole_newline_runs && word.front() == '\n')) {
    const TokenId whole = merger_.Find(word);
    if (whole != kNoToken) return output.ids.push_back(whole);
  }
  std::string kept;
  if (vocabulary_.drops_early && vocabulary_.scheme == Scheme::kByteBpe) {
    for (; !word.empty(); word.remove_prefix(FirstCharacter(word).size())) {
      if (merger_.Find(FirstCharacter(word)) != kNoToken) kept += FirstCharacter(word);
    }
    word = kept;
  }
  while (!word.empty()) {
    const std::string_view part = merger_.FirstPart(word);
    EncodePart(part, output);
    word.remove_prefix(part.size());
  }
}

void Tokenizer::EncodePart(std::string_view part, Output& output) const {
  std::vector<TokenId>& ids = output.ids;
  const bool memorable = part.size() <= kMaxRememberedBytes;
  const auto seen = memorable ? output.seen.find(std::string(part)) : output.seen.end();
  if (seen != output.seen.end()) {
    for (std::size_t i = 0; i < seen->second.second; ++i) ids.push_back(ids[seen->second.first + i]);
    return;
  }
  const std::size_t first = ids.size();
  for (const auto& [symbol, id] : merger_.Merge(part)) {
    if (id != kNoToken) {
      ids.push_back(id);
    } else {
      FallBack(symbol, ids);
    }
  }
  if (memorable && output.seen.size() < kMaxRememberedParts)
    output.seen.try_emplace(std::string(part), first, ids.size() - first);
}

// A byte-level vocabulary that lacks a byte drops it, as llama.cpp and Hugging Face do.
void Tokenizer::FallBack(std::string_view symbol, std::vector<TokenId>& ids) const {
  for (const char& byte : symbol) {
    const bool byte_level = vocabulary_.scheme == Scheme::kByteBpe;
    TokenId id = byte_level ? kNoToken : merger_.Find(BytePiece(byte));
    if (id == kNoToken) id = merger_.Find({&byte, 1});
    if (id != kNoToken) {
      ids.push_back(id);
    } else if (!byte_level) {
      Refuse(Fault::kMissing, "the text needs the token {}, which the vocabulary lacks", BytePiece(byte));
    }
  }
}

std::string Tokenizer::Decode(TokenId id) const {
  if (static_cast<std::size_t>(id) >= vocabulary_.pieces.size()) {
    Refuse(Fault::kOutOfRange, "token id {} is out of range: the vocabulary has {}", id, vocabulary_.pieces.size());
  }
  const std::string& piece = vocabulary_.pieces[id];
  const auto special = specials_.find(piece);
  if (special != specials_.end()) return special->second->control ? "" : piece;
  if (vocabulary_.scheme == Scheme::kByteBpe) return UnspellBytes(piece);
  std::uint8_t byte = 0;
  if (piece.size() == BytePiece(0).size()) std::from_chars(&piece[3], &piece[5], byte, 16);
  return piece == BytePiece(byte) ? std::string(1, static_cast<char>(byte)) : ReplaceAll(piece, kMetaspace, " ");
}

bool Tokenizer::EndsGeneration(TokenId id) const { return std::ranges::count(vocabulary_.stops, id) > 0; }

}  // namespace engine
