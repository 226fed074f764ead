// Claim: models that other programs wrote give llama.cpp's logits, whole or split, and the trained one its story.
#include "engine/gguf/writer.h"
#include "engine/parity/npy.h"
#include "engine/text.h"
#include "engine/tokenizer/tokenizer.h"
#include "fixtures/scratch.h"
#include "gates/outside_data.h"
#include "gates/parity_checks.h"

namespace engine {
namespace {

const gates::Emits<records::Parity> kEmits;
constexpr const char* kModels[] = {"stories260K", "mixed-moe"};

class ModelFiles : public gates::OutsideData {
 protected:
  static std::string Path(const std::string& name, const char* ending) { return Data("models/" + name + ending); }
  static std::vector<std::int32_t> Tokens(const char* name) {
    return ParseIds(fixtures::Contents(Path(name, ".tokens.txt")));
  }
  static Array<float> Stored(const char* name) { return ReadNpy<float>(Path(name, ".logits.npy")); }

  static Outputs ExpectStoredLogits(const arch::Model& model, const char* name, const char* how) {
    Outputs ours = Session(model, *ReferenceBackend()).Run(Tokens(name));
    const Budget& budget = FindBudget("float");
    gates::ExpectWithin(budget, CompareLogits(ours.logits, Stored(name), budget), std::string(name) + how, "llama.cpp");
    return ours;
  }
};

TEST_F(ModelFiles, BothBackEndsGiveTheStoredLogits) {
  for (const char* name : kModels) {
    const arch::Model model(gguf::ModelFile(Path(name, ".gguf")));
    // Logits that close can only have come from llama.cpp's routing.
    const Outputs reference = ExpectStoredLogits(model, name, " on reference");
    gates::ExpectCpuWithinBudget(model, Tokens(name), {Stored(name), reference.routing}, name, "llama.cpp");
  }
}

TEST_F(ModelFiles, SplitFilesGiveThemToo) {
  const fixtures::Scratch scratch;
  for (const char* name : kModels) {
    const gguf::ModelFile file(Path(name, ".gguf"));
    const gguf::TensorData data(file);
    gguf::Draft draft{file.version(), file.metadata()};
    for (const gguf::TensorInfo& info : file.tensors()) {
      draft.tensors.push_back({info, [&data, &info] { return std::string(data.Of(info), info.Bytes()); }});
    }
    const std::vector<std::string> shards = draft.WriteSplit(scratch.Path(name), {0, 7, draft.tensors.size() - 7});
    ExpectStoredLogits(arch::Model(gguf::ModelFile(shards.back())), name, ", split, on reference");
  }
}

TEST_F(ModelFiles, TheTrainedModelTellsItsStory) {
  const std::string story = " Once upon a time, there was a little girl named Lily.";
  const gguf::ModelFile file(Path("stories260K", ".gguf"));
  const arch::Model model(file);
  const Tokenizer tokenizer(VocabularyFromGguf(file.metadata()));
  for (const auto& backend : {ReferenceBackend(), CpuBackend(2)}) {
    Session session(model, *backend);
    std::string text;
    for (std::vector<TokenId> next = tokenizer.Encode("");
         text.size() < story.size() && session.positions() < story.size();) {
      next = {session.Next(next)};
      text += tokenizer.Decode(next[0]);
    }
    EXPECT_EQ(text, story);
  }
}

}  // namespace
}  // namespace engine
