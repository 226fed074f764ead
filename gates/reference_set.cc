// Claim: a reference set that is unfinished, stale, foreign or malformed is refused by name, and a wrong one never
// passes.
#include "engine/parity/reference_set.h"

#include <filesystem>

#include "engine/parity/npy.h"
#include "fixtures/models.h"
#include "fixtures/refusal.h"
#include "fixtures/scratch.h"
#include "gates/parity_checks.h"

namespace engine {
namespace {

const gates::Emits<records::Parity> kEmits;

// 48 layers, and a draft layer after them.
fixtures::ModelSpec Tiny() {
  return {.architecture = "qwen3moe",
          .layers = 49,
          .hidden = 8,
          .heads = 1,
          .kv_heads = 1,
          .head_length = 8,
          .vocabulary = 10,
          .experts = 3,
          .experts_used = 1,
          .expert_width = 4,
          .draft_layers = 1,
          .head_norms = true,
          .gate_up_types = {Type::kF32},
          .down_types = {Type::kF32},
          .seed = 1};
}

class ReferenceSets : public testing::Test {
 protected:
  ReferenceSets() { Dump(); }

  gguf::ModelFile Written(const char* name, const fixtures::ModelSpec& spec) const {
    BuildModel(spec).Write(scratch_.Path(name));
    return gguf::ModelFile(scratch_.Path(name));
  }

  // Writes a good set. Each of `changes` replaces a member of its manifest, or removes it if it is empty.
  void Dump(std::map<std::string, std::string> changes = {}) const {
    changes.insert({{"version", "1"},
                    {"engine", "\"test\""},
                    {"architecture", "\"qwen3moe\""},
                    {"complete", "true"},
                    {"model_sha256", "\"" + ShardHashes(file_)[0] + "\""}});
    std::string manifest;
    for (const auto& [name, value] : changes) {
      if (!value.empty()) manifest += fmt::format("{}\r\n\"{}\": {}", manifest.empty() ? "{" : ",", name, value);
    }
    scratch_.Write("manifest.json", "\xEF\xBB\xBF" + manifest + "}\r\n");  // As Notepad saves it.
    WriteNpy(scratch_.Path("tokens.npy"), tokens_);
    WriteNpy(scratch_.Path("logits.npy"), outputs_.logits);
    WriteNpy(scratch_.Path("routing.npy"), outputs_.routing);
  }

  ReferenceSet Read() const { return ReadReferenceSet(scratch_.Path(""), file_); }

  ReferenceSet ReadWith(const std::string& name, const std::string& value) const {
    Dump({{name, value}});
    return Read();
  }

  Comparison Check() const { return CheckAgainst(Read(), model_, *PassOn(model_, *backend_), FindBudget("float")); }

  fixtures::Scratch scratch_;
  gguf::ModelFile file_ = Written("model.gguf", Tiny());
  arch::Model model_{file_};
  std::unique_ptr<Backend> backend_ = ReferenceBackend();
  Array<std::int32_t> tokens_{{3}, {7, 0, 9}};
  Outputs outputs_ = Session(model_, *backend_).Run(tokens_.values);
};

TEST_F(ReferenceSets, AGoodSetIsReadAndPasses) {
  const ReferenceSet set = Read();
  EXPECT_TRUE(set.tokens == tokens_ && set.logits == outputs_.logits && set.routing == outputs_.routing);
  EXPECT_EQ(Check().slots, 3U * 48);
  gates::ExpectWithin(FindBudget("float"), Check(), "a 48-layer model on reference", "its own dump");
}

TEST_F(ReferenceSets, WrongLogitsDoNotPass) {
  outputs_.logits.values[15] += 0.001F;
  Dump();
  EXPECT_EQ(Check().first_broken, 1);
}

TEST_F(ReferenceSets, AWrongRouterDoesNotPassThoughItsLogitsAgree) {
  Array<std::int32_t> routing = outputs_.routing;
  routing.values.back() = (routing.values.back() + 1) % 3;
  outputs_ = {Session(model_, *backend_).Run(tokens_.values, &routing).logits, routing};
  Dump();
  EXPECT_EQ(Check().broken, 0U);
  EXPECT_EQ(Check().breach, "the router chose otherwise in 1 of 144 slots, first at position 2 in layer 47");
}

TEST_F(ReferenceSets, AnUnfinishedSetIsRefused) {
  EXPECT_REFUSED(kUnfinished, "is unfinished", ReadWith("complete", "false"));
  EXPECT_REFUSED(kUnfinished, "is unfinished", ReadWith("complete", ""));
  for (const std::string name : {"manifest.json", "tokens.npy", "logits.npy", "routing.npy"}) {
    Dump();
    std::filesystem::remove(scratch_.Path(name));
    EXPECT_REFUSED(kUnfinished, "is unfinished: it has no " + name, Read());
  }
  Dump();
  std::filesystem::resize_file(scratch_.Path("logits.npy"), 150);
  EXPECT_REFUSED(kUnfinished, "logits.npy: truncated", Read());
}

TEST_F(ReferenceSets, TokensInTwoDimensionsAreRefused) {
  tokens_.shape.push_back(1);
  Dump();
  EXPECT_REFUSED(kMalformed, "tokens.npy has the shape", Read());
}

TEST_F(ReferenceSets, ASetOfAnotherModelIsStale) {
  fixtures::ModelSpec retrained = Tiny();
  retrained.seed = 2;  // The header is the same, byte for byte.
  EXPECT_REFUSED(kStale, "is stale", ReadReferenceSet(scratch_.Path(""), Written("other.gguf", retrained)));
  EXPECT_REFUSED(kStale, ShardHashes(file_)[0], ReadWith("model_sha256", "[]"));
}

TEST_F(ReferenceSets, ASplitModelIsKnownByEveryShard) {
  const gguf::Draft draft = BuildModel(Tiny());
  const gguf::ModelFile split(draft.WriteSplit(scratch_.Path("split"), {1, draft.tensors.size() - 1})[0]);
  const std::vector<std::string> hashes = ShardHashes(split);
  Dump({{"model_sha256", fmt::format(R"(["{}", "{}"])", hashes.at(0), hashes.at(1))}});
  EXPECT_EQ(ReadReferenceSet(scratch_.Path(""), split).engine, "test");
  Dump({{"model_sha256", "\"" + hashes[0] + "\""}});
  EXPECT_REFUSED(kStale, "is stale", ReadReferenceSet(scratch_.Path(""), split));
}

TEST_F(ReferenceSets, ASetOfAnotherArchitectureIsForeign) {
  EXPECT_REFUSED(kForeign, "is foreign: it is of architecture \"qwen3\"", ReadWith("architecture", "\"qwen3\""));
}

TEST_F(ReferenceSets, AMalformedSetIsRefused) {
  EXPECT_REFUSED(kMalformed, "is malformed: its version", ReadWith("version", "2"));
  EXPECT_REFUSED(kMalformed, "'model_sha256' not found", ReadWith("model_sha256", ""));
  EXPECT_REFUSED(kMalformed, "is malformed: not a manifest", ReadWith("engine", "[1,"));
  EXPECT_REFUSED(kMalformed, "is malformed", ReadWith("complete", "\"yes\""));
  EXPECT_REFUSED(kMalformed, "over the limit", ReadWith("padding", std::string(kMiB, ' ') + "0"));
  tokens_ = {{2}, {7, 0}};
  EXPECT_REFUSED(kMalformed, "logits.npy has the shape [3, 10], for 2 tokens", ReadWith("note", "0"));
  tokens_ = {{0}};
  outputs_ = {{{0, 10}}, {{0, 48, 1}}};
  EXPECT_REFUSED(kMalformed, "for 0 tokens", ReadWith("note", "0"));
  EXPECT_REFUSED(kIo, "not a folder", ReadReferenceSet(scratch_.Path("model.gguf"), file_));
}

TEST_F(ReferenceSets, ADraftSetNamesExactlyTheDraftLayer) {
  EXPECT_EQ(ReadWith("draft_layer", "48").draft_layer, 48U);
  EXPECT_REFUSED(kUnsupported, "draft layer 48, which this engine does not run", Check());
  for (const std::string layer : {"47", "49", "0"}) {
    EXPECT_REFUSED(kMalformed, "draft layer " + layer + ", and the model's is 48", ReadWith("draft_layer", layer));
  }
  EXPECT_REFUSED(kMalformed, "not one layer's index", ReadWith("draft_layer", "[47, 48]"));
  fixtures::ModelSpec plain = Tiny();
  plain.layers = 48;
  plain.draft_layers = 0;
  file_ = Written("plain.gguf", plain);
  EXPECT_REFUSED(kMalformed, "the model has none", ReadWith("draft_layer", "48"));
}

}  // namespace
}  // namespace engine
