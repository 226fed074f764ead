// Claim: every kind of tokenizer gives the ids that llama.cpp or Hugging Face gives.
#include "engine/tokenizer/tokenizer.h"

#include "engine/gguf/model_file.h"
#include "engine/text.h"
#include "fixtures/refusal.h"
#include "fixtures/scratch.h"
#include "gates/goldens.h"

namespace engine {
namespace {

using gguf::Value;
using Ids = std::vector<TokenId>;

const gates::Emits<records::ExactCheck> kEmits;
constexpr EncodeOptions kPlain{false, false};
constexpr TokenId kTurn = 3;  // <|turn|>, which the goldens' files name as BOS. <s> is 1, and </s> is 2.

std::string Text(const std::string& name) { return fixtures::Contents(gates::Golden("tokenizer/" + name)); }

gguf::Metadata Keys(const std::string& name, const std::map<std::string, Value>& changes = {}) {
  gguf::Metadata metadata = gguf::ModelFile(gates::Golden("tokenizer/" + name + ".gguf")).metadata();
  for (const auto& [key, value] : changes) metadata.values.insert_or_assign("tokenizer.ggml." + key, value);
  return metadata;
}

// Each line of cases.txt is "plain" or "special", and a text in hexadecimal.
void ExpectGoldenIds(const std::string& name, const char* oracle, Vocabulary vocabulary) {
  const Tokenizer tokenizer(std::move(vocabulary));
  const std::vector<std::string> cases = gates::Lines(Text("cases.txt"));
  const std::vector<std::string> wanted = gates::Lines(Text(name + ".ids"));
  ASSERT_GE(wanted.size(), 80U);
  gates::Tally tally(name + " texts", oracle);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const bool special = cases.at(i).starts_with("special");
    std::string text;
    for (std::size_t at = special ? sizeof("special") : sizeof("plain"); at < cases[i].size(); at += 2) {
      text += static_cast<char>(std::stoi(cases[i].substr(at, 2), nullptr, 16));
    }
    tally.Expect(tokenizer.Encode(text, {special, special}), ParseIds(wanted[i]), Printable(text));
  }
}

std::string Joined(const Tokenizer& tokenizer, const Ids& ids) {
  std::string text;
  for (const TokenId id : ids) text += tokenizer.Decode(id);
  return text;
}

TEST(Tokenizers, SentencePieceEqualsLlamaCpp) {
  ExpectGoldenIds("sentencepiece", "llama.cpp", VocabularyFromGguf(Keys("sentencepiece")));
}

TEST(Tokenizers, MetaspaceEqualsLlamaCpp) {
  ExpectGoldenIds("gemma4", "llama.cpp", VocabularyFromGguf(Keys("gemma4")));
}

TEST(Tokenizers, EveryPreTokenizerEqualsLlamaCpp) {
  for (const char* pre : {"gpt-2", "mpt", "falcon", "starcoder", "smollm", "llama-bpe", "qwen2"}) {
    ExpectGoldenIds(pre, "llama.cpp", VocabularyFromGguf(Keys("byte-level", {{"pre", Value::Text(pre)}})));
  }
}

TEST(Tokenizers, JsonFilesEqualHuggingFace) {
  for (const std::string name : {"hf-llama-3", "hf-falcon", "hf-nfc-prefix", "hf-metaspace", "hf-metaspace-first"}) {
    ExpectGoldenIds(name, "tokenizers", ReadVocabulary(gates::Golden("tokenizer/" + name + ".json")));
  }
}

// llama.cpp aborts on this text, so the order of the steps is the oracle.
TEST(Tokenizers, AnOverlongSpaceIsNotRespelled) {
  const Vocabulary vocabulary = VocabularyFromGguf(Keys("gemma4"));
  std::vector<std::string> pieces;
  for (const TokenId id : Tokenizer(vocabulary)
                              .Encode("a\xC0\xA0"
                                      "b",
                                      kPlain))
    pieces.push_back(vocabulary.pieces[id]);
  EXPECT_EQ(pieces, (std::vector<std::string>{"a", "<0x20>", "b"}));
}

TEST(Tokenizers, ACharacterPastUnicodeIsReplacedByteByByte) {
  const Tokenizer tokenizer(VocabularyFromGguf(Keys("gemma4")));
  EXPECT_EQ(Joined(tokenizer, tokenizer.Encode("\xF4\x90\x80\x80", kPlain)), "\uFFFD\uFFFD\uFFFD\uFFFD");
}

TEST(Tokenizers, SpecialIdsComeFromTheKeysOrTheTemplate) {
  const auto around_nothing = [](const std::map<std::string, Value>& changes) {
    return Tokenizer(VocabularyFromGguf(Keys("sentencepiece", changes))).Encode("");
  };
  EXPECT_EQ(around_nothing({}), Ids{kTurn});
  EXPECT_EQ(around_nothing({{"add_eos_token", Value::Flag(true)}}), (Ids{kTurn, 2}));
  EXPECT_EQ(around_nothing({{"add_bos_token", Value::Flag(false)}}), Ids{});
  EXPECT_EQ(around_nothing({{"bos_token_id", Value::Integer(4294967295)}}), Ids{});
  EXPECT_REFUSED(kOutOfRange, "bos_token_id 9999 is out of range",
                 around_nothing({{"bos_token_id", Value::Integer(9999)}}));
  EXPECT_EQ(Tokenizer(VocabularyFromJson(Text("hf-llama-3.json"))).Encode(""), (Ids{kTurn, 2}));
}

TEST(Tokenizers, DecodingGivesTheTextBack) {
  const std::string text = "the  \u00e9t\u00e9 <tool>\U0001F680\r\n333";
  for (const char* name : {"byte-level", "gemma4"}) {
    const Tokenizer tokenizer(VocabularyFromGguf(Keys(name)));
    EXPECT_EQ(Joined(tokenizer, tokenizer.Encode("<s>" + text)), text) << name;
    EXPECT_TRUE(tokenizer.EndsGeneration(2) && !tokenizer.EndsGeneration(kTurn));
    EXPECT_REFUSED(kOutOfRange, "token id 9999", tokenizer.Decode(9999));
    EXPECT_REFUSED(kOutOfRange, "token id -1", tokenizer.Decode(-1));
  }
}

TEST(Tokenizers, AJsonFileMayHaveABomAndCrlf) {
  const fixtures::Scratch scratch;
  const std::string clean = Text("hf-falcon.json");
  const std::string saved = "\xEF\xBB\xBF\r\n" + ReplaceAll(clean, "},\"", "},\r\n\"") + "\r\n";
  EXPECT_EQ(Tokenizer(ReadVocabulary(scratch.Write("tokenizer.json", saved))).Encode("the 4444"),
            Tokenizer(VocabularyFromJson(clean)).Encode("the 4444"));
  EXPECT_REFUSED(kUnsupported, "UTF-16", ReadVocabulary(scratch.Write("wide.json", std::string("\xFF\xFE{\0}\0", 6))));
}

TEST(Tokenizers, RefusesWhatItWouldNotReproduce) {
  const auto changed = [](const char* from, const char* to) {
    return VocabularyFromJson(ReplaceAll(Text("hf-falcon.json"), from, to));
  };
  EXPECT_REFUSED(kUnsupported, "model of type \"Unigram\"", changed("\"BPE\"", "\"Unigram\""));
  EXPECT_REFUSED(kUnsupported, "pre_tokenizer of type \"Punctuation\"", changed("Contiguous", "Removed"));
  EXPECT_REFUSED(kUnsupported, "normalizer of type \"Lowercase\"",
                 changed("\"model\":", R"("normalizer":{"type":"Lowercase"},"model":)"));
  EXPECT_REFUSED(kMalformed, "pattern [0-9", Tokenizer(changed("[0-9][0-9][0-9]", "[0-9")));
  EXPECT_REFUSED(kMalformed, "not a tokenizer.json", VocabularyFromJson(Text("hf-falcon.json").substr(0, 999)));
  EXPECT_REFUSED(kOverLimit, "64 levels", VocabularyFromJson(R"({"\"[": )" + std::string(64, '[')));
  EXPECT_REFUSED(kMalformed, "not a tokenizer.json", VocabularyFromJson(R"({"\"[": )" + std::string(63, '[')));
  EXPECT_REFUSED(kUnsupported, "pre-tokenizer \"tekken\"",
                 VocabularyFromGguf(Keys("byte-level", {{"pre", Value::Text("tekken")}})));
  EXPECT_REFUSED(kUnsupported, "model \"bert\"",
                 VocabularyFromGguf(Keys("byte-level", {{"model", Value::Text("bert")}})));
}

Vocabulary Composing() {
  return VocabularyFromJson(
      ReplaceAll(Text("hf-falcon.json"), "\"model\":", R"("normalizer":{"type":"NFC"},"model":)"));
}

TEST(Tokenizers, TextIsComposed) {
  const Tokenizer tokenizer(Composing());
  const std::pair<const char*, const char*> cases[] = {
      {"e\u0301", "\u00e9"},
      {"q\u0307\u0323", "q\u0323\u0307"},  // Marks are put in order.
      {"\u1112\u1161\u11ab", "\ud55c"},    // Hangul's letters make a syllable.
      {"\u212b", "\u00c5"},
      {"\u0958", "\u0915\u093c"},  // A letter that is never composed.
      {"\ufb01\u2764\ufe0f", "\ufb01\u2764\ufe0f"},
      {"e\xff\u0301", "e\ufffd\u0301"}};
  for (const auto& [text, composed] : cases) EXPECT_EQ(Joined(tokenizer, tokenizer.Encode(text, kPlain)), composed);
}

// ">" and U+0338 compose to U+226F.
TEST(Tokenizers, OnlyANormalizedTokenIsLookedForInTheComposedText) {
  Vocabulary vocabulary = Composing();
  const Tokenizer raw(vocabulary);
  EXPECT_EQ(Joined(raw, raw.Encode("<tool>\u0338", kPlain)), "<tool>\u0338");
  vocabulary.specials.back().normalized = true;
  const Tokenizer normalized(vocabulary);
  EXPECT_EQ(Joined(normalized, normalized.Encode("<tool>\u0338", kPlain)), "<tool\u226f");
  EXPECT_EQ(normalized.Encode("<tool>", kPlain), Ids{vocabulary.specials.back().id});
}

}  // namespace
}  // namespace engine
