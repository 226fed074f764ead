// Claim: real vocabularies give the ids of llama.cpp's own tokenizer tests.
#include "engine/text.h"
#include "engine/tokenizer/tokenizer.h"
#include "fixtures/scratch.h"
#include "gates/goldens.h"
#include "gates/outside_data.h"

namespace engine {
namespace {

const gates::Emits<records::ExactCheck> kEmits;

class VocabFiles : public gates::OutsideData {
 protected:
  static void ExpectIds(const std::string& file, const std::string& cases) {
    constexpr std::string_view kEnd = "\n__ggml_vocab_test__\n";
    const Tokenizer tokenizer(ReadVocabulary(Data("vocab/" + file)));
    std::string texts = fixtures::Contents(Data("vocab/" + cases + ".inp"));
    gates::Tally tally(file + " texts", cases + ".out");
    for (const std::string& ids : gates::Lines(fixtures::Contents(Data("vocab/" + cases + ".out")))) {
      const std::size_t end = texts.find(kEnd);
      ASSERT_NE(end, std::string::npos);
      tally.Expect(tokenizer.Encode(texts.substr(0, end), {false, false}), ParseIds(ids),
                   Printable(texts.substr(0, end)));
      texts.erase(0, end + kEnd.size());
    }
    EXPECT_EQ(texts.find(kEnd), std::string::npos) << "a case has no ids";
  }
};

TEST_F(VocabFiles, GgufFilesGiveTheirIds) {
  for (const char* file :
       {"ggml-vocab-falcon.gguf", "ggml-vocab-gpt-2.gguf", "ggml-vocab-phi-3.gguf", "metaspace-standin.gguf"}) {
    ExpectIds(file, file);
  }
}

TEST_F(VocabFiles, TheJsonFileGivesTheSameIds) { ExpectIds("gpt2_tokenizer.json", "ggml-vocab-gpt-2.gguf"); }

TEST_F(VocabFiles, AnOverlongSpaceFallsBackToItsByte) {
  const Tokenizer tokenizer(ReadVocabulary(Data("vocab/metaspace-standin.gguf")));
  EXPECT_EQ(tokenizer.Encode("\x61\xC0\xA0\x62", {false, false}), (std::vector<TokenId>{29874, 35, 29890}));
}

}  // namespace
}  // namespace engine
