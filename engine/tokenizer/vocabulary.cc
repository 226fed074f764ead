#include "engine/tokenizer/vocabulary.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "engine/gguf/model_file.h"
#include "engine/text.h"

namespace engine {
namespace {

using gguf::Metadata;

constexpr std::uint64_t kMaxJsonBytes = 128 * kMiB;
constexpr std::int64_t kAbsentId = 0xFFFFFFFF;

// GGUF's numbers for the kinds of piece that are special.
constexpr std::int64_t kUnknownPiece = 2;
constexpr std::int64_t kControlPiece = 3;
constexpr std::int64_t kUserPiece = 4;

// Converters often leave these marked as text. They are control tokens that end a turn, whatever the file says.
constexpr std::string_view kEndMarkers[] = {"</s>",       "<eos>",   "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>",
                                            "<|eom_id|>", "<|end|>", "<|im_end|>",    "<end_of_turn>",   "<turn|>"};

std::optional<TokenId> ReadId(const Metadata& metadata, const std::string& role, std::optional<TokenId> fallback,
                              std::size_t pieces) {
  const std::string key = "tokenizer.ggml." + role + "_token_id";
  const std::optional<std::int64_t> id = metadata.Integer(key);
  if (!id) return fallback && static_cast<std::size_t>(*fallback) < pieces ? fallback : std::nullopt;
  if (*id == kAbsentId || *id == -1) return std::nullopt;
  if (static_cast<std::uint64_t>(*id) >= pieces) {
    Refuse(Fault::kOutOfRange, "{} {} is out of range: there are {} tokens", key, *id, pieces);
  }
  return static_cast<TokenId>(*id);
}

template <class T>
std::vector<T> OnePerPiece(std::optional<std::vector<T>> list, const char* what, std::size_t pieces) {
  if (list && list->size() != pieces) Refuse(Fault::kWrongShape, "{} {} for {} tokens", list->size(), what, pieces);
  return list ? *std::move(list) : std::vector<T>(pieces);
}

// Phi-3's special tokens eat the space after them. Its files do not record that, so the name is all there is to go by.
bool IsPhi3(const Metadata& metadata) {
  std::string name(metadata.Text("general.name").value_or(""));
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name.find("phi3") != std::string::npos || name.find("phi-3") != std::string::npos;
}

void ReadSpecials(const Metadata& metadata, Vocabulary& vocabulary) {
  const std::size_t count = vocabulary.pieces.size();
  const auto kinds = OnePerPiece(metadata.Integers("tokenizer.ggml.token_type"), "token types", count);
  const bool phi3 = IsPhi3(metadata);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string& piece = vocabulary.pieces[i];
    // Gemma has "</s>" as an HTML tag.
    const bool ends = std::ranges::count(kEndMarkers, piece) > 0 &&
                      !(piece == "</s>" && std::ranges::count(vocabulary.pieces, "<turn|>") > 0);
    if (ends) vocabulary.stops.push_back(static_cast<TokenId>(i));
    const bool control = ends || kinds[i] == kUnknownPiece || kinds[i] == kControlPiece;
    if (!control && kinds[i] != kUserPiece) continue;
    const bool eats = phi3 && piece != "<unk>" && piece != "<s>" && piece != "<|endoftext|>";
    vocabulary.specials.push_back({static_cast<TokenId>(i), control, false, eats});
  }
}

void ReadIds(const Metadata& metadata, bool bos_by_default, Vocabulary& vocabulary) {
  const auto id = [&](const char* role, TokenId in_sentence_piece) {
    const bool has_default = vocabulary.scheme == Scheme::kSentencePiece;
    return ReadId(metadata, role, has_default ? std::optional(in_sentence_piece) : std::nullopt,
                  vocabulary.pieces.size());
  };
  const std::optional<TokenId> bos = id("bos", 1);
  const std::optional<TokenId> eos = id("eos", 2);
  if (bos && metadata.Flag("tokenizer.ggml.add_bos_token").value_or(bos_by_default)) vocabulary.before = {*bos};
  if (eos && metadata.Flag("tokenizer.ggml.add_eos_token").value_or(false)) vocabulary.after = {*eos};
  if (eos) vocabulary.stops.push_back(*eos);
}

}  // namespace

std::vector<std::string> NamedSplits(std::string_view name) {
  const std::string words = R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
  const auto words_with_digits = [](const std::string& digits) {
    return R"('(?:[sStTmMdD]|[rRvV][eE]|[lL][lL])|[^\r\n\p{L}\p{N}]?\p{L}+|)" + digits +
           R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
  };
  if (name == "gpt-2" || name == "mpt") return {words};
  if (name == "falcon") return {R"([\p{P}$+<=>^~|`]+)", words, "[0-9]{3}"};
  if (name == "starcoder" || name == "smollm") return {R"(\p{N})", words};
  if (name == "llama-bpe") return {words_with_digits(R"(\p{N}{1,3})")};
  if (name == "qwen2") return {words_with_digits(R"(\p{N})")};
  Refuse(Fault::kUnsupported,
         "unknown pre-tokenizer \"{}\"; known: gpt-2, mpt, falcon, starcoder, smollm, llama-bpe, qwen2",
         Printable(name));
}

std::pair<std::string, std::string> ParseMerge(std::string_view merge) {
  const std::size_t space = merge.find(' ', 1);
  if (space == std::string_view::npos) Refuse(Fault::kMalformed, "merge \"{}\" is not a pair", Printable(merge));
  return {std::string(merge.substr(0, space)), std::string(merge.substr(space + 1))};
}

Vocabulary VocabularyFromGguf(const Metadata& metadata) {
  Vocabulary vocabulary;
  const std::string_view model = Need(metadata, &Metadata::Text, "tokenizer.ggml.model");
  bool bos_by_default = true;
  if (model == "llama") {
    vocabulary.scheme = Scheme::kSentencePiece;
    vocabulary.space_prefix = metadata.Flag("tokenizer.ggml.add_space_prefix").value_or(true);
  } else if (model == "gemma4") {
    vocabulary.scheme = Scheme::kMetaspaceBpe;
    vocabulary.splits = {R"(\n+)"};
    vocabulary.whole_newline_runs = true;
  } else if (model == "gpt2") {
    const std::string_view pre = Need(metadata, &Metadata::Text, "tokenizer.ggml.pre");
    vocabulary.splits = NamedSplits(pre);
    vocabulary.whole_words = bos_by_default = pre == "llama-bpe";
  } else {
    Refuse(Fault::kUnsupported, "tokenizer model \"{}\"; known: llama, gpt2, gemma4", Printable(model));
  }

  const std::vector<std::string_view> pieces = Need(metadata, &Metadata::Texts, "tokenizer.ggml.tokens");
  if (pieces.size() > kMaxPieces) Refuse(Fault::kOverLimit, "{} tokens; the limit is {}", pieces.size(), kMaxPieces);
  vocabulary.pieces.assign(pieces.begin(), pieces.end());
  if (vocabulary.scheme == Scheme::kSentencePiece) {
    vocabulary.scores = OnePerPiece(metadata.Reals("tokenizer.ggml.scores"), "scores", pieces.size());
    if (std::ranges::any_of(vocabulary.scores, [](double score) { return std::isnan(score); })) {
      Refuse(Fault::kMalformed, "a token's score is NaN");
    }
  } else {
    for (const std::string_view merge : Need(metadata, &Metadata::Texts, "tokenizer.ggml.merges")) {
      vocabulary.merges.push_back(ParseMerge(merge));
    }
  }
  ReadSpecials(metadata, vocabulary);
  ReadIds(metadata, bos_by_default, vocabulary);
  return vocabulary;
}

Vocabulary ReadVocabulary(const std::string& path) {
  const InputFile input(path);
  std::string start(std::min<std::uint64_t>(input.size(), 256), '\0');
  input.ReadAt(0, start);
  const std::string_view text = Within(path, [&] { return WithoutBom(start); });
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string_view::npos && text[first] == '{') {
    const std::string json = ReadFile(path, kMaxJsonBytes);
    return Within(path, [&] { return VocabularyFromJson(json); });
  }
  const gguf::ModelFile file(path);
  return Within(path, [&] { return VocabularyFromGguf(file.metadata()); });
}

}  // namespace engine
