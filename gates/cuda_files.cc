// Claim: on a card, models that other programs wrote give llama.cpp's logits under every placement, and the trained one
// the text that it gives on the processor.
#include "engine/parity/npy.h"
#include "engine/text.h"
#include "fixtures/program.h"
#include "gates/card_parity.h"

namespace engine {
namespace {

const gates::Emits<records::Parity> kEmits;

class CudaFiles : public gates::OnCard {
 protected:
  void SetUp() override {
    if (gates::DataFolder().empty()) GTEST_SKIP() << "ASSAY_DATA names no folder of test data";
    OnCard::SetUp();
  }
  static std::string Path(const std::string& name, const char* ending) {
    return gates::DataFolder() / "models" / (name + ending);
  }
};

TEST_F(CudaFiles, EveryPlacementGivesTheStoredLogits) {
  for (const char* name : {"stories260K", "mixed-moe"}) {
    const fixtures::Opened opened(Path(name, ".gguf"));
    const std::vector<std::int32_t> tokens = ParseIds(fixtures::Contents(Path(name, ".tokens.txt")));
    Outputs reference = Session(opened.model, *ReferenceBackend()).Run(tokens);  // For its routing.
    reference.logits = ReadNpy<float>(Path(name, ".logits.npy"));
    gates::ExpectWithinBudgetWhereverPlaced(opened, tokens, reference, name, "llama.cpp");
  }
}

TEST_F(CudaFiles, TheTrainedModelTellsTheSameStory) {
  const auto story = [](std::vector<std::string> options) {
    options.insert(options.begin(), {gates::BinaryFolder() / "assay-model", "generate", Path("stories260K", ".gguf"),
                                     "--prompt", "", "--max-tokens", "200"});
    const fixtures::Finished run = fixtures::RunProgram(options);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return run.out;
  };
  const std::string text = story({"--backend", "cuda", "--guard", "off"});
  EXPECT_TRUE(text.starts_with("Once upon a time, there was a little girl named Lily.")) << text;
  EXPECT_EQ(text, story({"--backend", "cpu"}));
}

}  // namespace
}  // namespace engine
