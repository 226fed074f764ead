// Claim: files that other programs wrote open with the right contents, or are refused by name.
#include "engine/bytes.h"
#include "fixtures/refusal.h"
#include "gates/outside_data.h"
#include "tools/model/describe.h"

namespace engine::gguf {
namespace {

const gates::Emits<records::GgufHeader> kEmits;

using GgufFiles = gates::OutsideData;

TEST_F(GgufFiles, SmallFilesHoldTheirTensor) {
  for (const std::string name : {"plain", "version-2", "alignment-64", "nested-array"}) {
    SCOPED_TRACE(name);
    const ModelFile file(Data("gguf/" + name + ".gguf"));
    const TensorInfo& tensor = file.Get("t");
    ASSERT_EQ(tensor.shape, Shape{64});
    const TensorData data(file);
    for (int i = 0; i < 64; ++i) EXPECT_EQ(Load<float>(data.Of(tensor) + i * sizeof(float)), i);
  }
}

TEST_F(GgufFiles, OddFilesOpen) {
  EXPECT_TRUE(ModelFile(Data("gguf/no-tensors.gguf")).tensors().empty());
  EXPECT_EQ(TypeName(ModelFile(Data("gguf/unknown-type.gguf")).Get("t").type), "unknown(200)");
}

TEST_F(GgufFiles, BadFilesAreRefusedByName) {
  EXPECT_REFUSED(kUnsupported, "is a big-endian", ModelFile(Data("gguf/big-endian.gguf")));
  EXPECT_REFUSED(kMalformed, "Git LFS", ModelFile(Data("gguf/lfs-pointer.gguf")));
  EXPECT_REFUSED(kTruncated, "truncated: ", ModelFile(Data("gguf/truncated.gguf")));
}

TEST_F(GgufFiles, VocabulariesAndModelsOpen) {
  const std::tuple<std::string, std::string, std::size_t> cases[] = {
      {"vocab/ggml-vocab-falcon", "falcon", 0}, {"vocab/ggml-vocab-gpt-2", "gpt2", 0},
      {"vocab/ggml-vocab-phi-3", "phi3", 0},    {"vocab/metaspace-standin", "llama", 0},
      {"models/stories260K", "llama", 48},      {"models/mixed-moe", "qwen3moe", 51}};
  for (const auto& [name, architecture, tensors] : cases) {
    const ModelFile file(Data(name + ".gguf"));
    EXPECT_EQ(file.architecture(), architecture) << name;
    EXPECT_EQ(file.tensors().size(), tensors) << name;
    records::Hand(model::Describe(file));
  }
}

}  // namespace
}  // namespace engine::gguf
