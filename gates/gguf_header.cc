// Claim: the reader opens ordinary files, reads only their header, stays within the cap, and refuses the rest by name.
#include <filesystem>

#include "engine/bytes.h"
#include "engine/gguf/writer.h"
#include "fixtures/property.h"
#include "fixtures/refusal.h"
#include "fixtures/scratch.h"
#include "gates/support/gate.h"
#include "tools/model/describe.h"

namespace engine::gguf {
namespace {

const gates::Emits<records::GgufHeader> kEmits;

TensorDraft Filled(const std::string& name, Type type, const Shape& shape, char fill) {
  const TensorInfo info{name, type, shape};
  return {info, [info, fill] { return std::string(info.Bytes(), fill); }};
}

Draft Sample() {
  Draft draft;
  draft.Set(kArchitectureKey, Value::Text("sample"));
  draft.Set("absent_id", Value::Integer(4294967295));
  draft.Set("negative", Value::Integer(-7, ValueType::kI16));
  draft.Set("real", Value::Real(0.25F));
  draft.Set("flag", Value::Flag(true));
  draft.Set("words", Value::Array(ValueType::kString, {Value::Text("a"), Value::Text(""), Value::Text("ccc")}));
  const Value inner = Value::Array(ValueType::kU32, {Value::Integer(7)});
  draft.Set("nested", Value::Array(ValueType::kArray, {inner, inner}));
  draft.tensors = {Filled("a", Type::kF32, {3}, 'a'), Filled("b", Type::kQ8_0, {32, 3}, 'b'),
                   Filled("c", Type::kF16, {5, 1, 1, 1}, 'c')};
  return draft;
}

// The start of a file, written without the writer: `tensors` are announced and `keys` follow.
std::string Preamble(std::uint64_t tensors, std::uint64_t keys) {
  std::string bytes("GGUF\3\0\0\0", 8);
  Append(bytes, tensors);
  Append(bytes, keys);
  return bytes;
}

std::string Key(const std::string& name, const Value& value) {
  std::string bytes = Value::Text(name).encoded;
  Append(bytes, value.type);
  return bytes + value.encoded;
}

// A tensor of 2 x `rows` values.
std::string Tensor(std::uint32_t type, std::uint64_t rows, std::uint64_t offset) {
  std::string bytes = Value::Text("t").encoded;
  Append<std::uint32_t>(bytes, 2);
  Append<std::uint64_t>(bytes, 2);
  Append(bytes, rows);
  Append(bytes, type);
  Append(bytes, offset);
  return bytes;
}

Header Parse(const std::string& bytes) { return ReadHeader(MemorySource(bytes)); }

// What the kernel has handed this process through read calls: a witness that the reader does not control.
std::uint64_t BytesReadByProcess() { return std::stoull(fixtures::Contents("/proc/self/io").substr(sizeof("rchar:"))); }

class GgufHeader : public testing::Test {
 protected:
  std::string Written(const Draft& draft) const {
    draft.Write(scratch_.Path("model.gguf"));
    return scratch_.Path("model.gguf");
  }

  static void ExpectSampleTensors(const ModelFile& file) {
    const TensorData data(file);
    ASSERT_EQ(file.tensors().size(), 3U);
    for (const TensorDraft& wanted : Sample().tensors) {
      const TensorInfo& tensor = file.Get(wanted.info.name);
      EXPECT_EQ(tensor.type, wanted.info.type);
      EXPECT_EQ(tensor.shape, wanted.info.shape);
      EXPECT_EQ(std::string(data.Of(tensor), tensor.Bytes()), wanted.data());
    }
  }

  fixtures::Scratch scratch_;
};

TEST_F(GgufHeader, ReadsVersionsTwoAndThree) {
  for (const std::uint32_t version : {2, 3}) {
    Draft draft = Sample();
    draft.version = version;
    const ModelFile file(Written(draft));
    EXPECT_EQ(file.version(), version);
    EXPECT_EQ(file.architecture(), "sample");
    EXPECT_TRUE(file.metadata().values == draft.metadata.values);
    ExpectSampleTensors(file);
  }
}

TEST_F(GgufHeader, GivesValuesTheirTypes) {
  const Metadata metadata = ModelFile(Written(Sample())).metadata();
  EXPECT_EQ(metadata.Count("absent_id"), 4294967295U);
  EXPECT_EQ(metadata.Integer("negative"), -7);
  EXPECT_EQ(metadata.Real("real"), 0.25);
  EXPECT_EQ(metadata.Flag("flag"), true);
  EXPECT_EQ(metadata.Texts("words"), (std::vector<std::string_view>{"a", "", "ccc"}));
  EXPECT_FALSE(metadata.Count("nowhere").has_value());
  EXPECT_REFUSED(kMalformed, "key negative holds -7, not a count", metadata.Count("negative"));
  EXPECT_REFUSED(kMalformed, "key nested holds array[2]", metadata.Integers("nested"));
  EXPECT_REFUSED(kMissing, "missing key nowhere", Need(metadata, &Metadata::Count, "nowhere"));
}

TEST_F(GgufHeader, ASummaryMarksTextThatItCuts) {
  const std::string fits(60, 'a');
  EXPECT_EQ(Value::Text(fits).Summary(), '"' + fits + '"');
  EXPECT_EQ(Value::Text(fits + "b").Summary(), '"' + fits + "\"...");
}

TEST_F(GgufHeader, FollowsTheAlignment) {
  // These 98 bytes of header are laid out here, so that reader and writer cannot agree on a mistake.
  for (const auto& [alignment, start] : {std::pair{1, 98U}, {8, 104U}, {64, 128U}, {4096, 4096U}}) {
    const std::string header = Preamble(1, 1) + Key(kAlignmentKey, Value::Integer(alignment)) + Tensor(0, 1, 0);
    EXPECT_EQ(Parse(header + std::string(5000, '\0')).tensors.at(0).offset, start);
    Draft draft = Sample();
    draft.Set(kAlignmentKey, Value::Integer(alignment));
    ExpectSampleTensors(ModelFile(Written(draft)));
  }
  for (const int alignment : {0, 48}) {
    EXPECT_REFUSED(kMalformed, "power of two", Parse(Preamble(0, 1) + Key(kAlignmentKey, Value::Integer(alignment))));
  }
  EXPECT_REFUSED(kMalformed, "not a multiple", Parse(Preamble(1, 0) + Tensor(0, 1, 4) + std::string(99, '\0')));
}

TEST_F(GgufHeader, AFileWithNoTensorsMayEndBeforeItsDataOffset) {
  const std::string bytes = Preamble(0, 1) + Key("k", Value::Flag(true));
  EXPECT_EQ(Parse(bytes).bytes_read, 38U);
}

TEST_F(GgufHeader, ReadsOnlyTheHeader) {
  for (const std::uint64_t text_bytes : {std::uint64_t{1}, 3 * kMiB}) {
    Draft draft = Sample();
    draft.Set("long", Value::Text(std::string(text_bytes, 'x')));
    draft.tensors.push_back({{"hole", Type::kF32, {16 * kMiB}}});
    const std::string path = Written(draft);
    const std::uint64_t before = BytesReadByProcess();
    const ModelFile file(path);
    const std::uint64_t seen = BytesReadByProcess() - before;
    EXPECT_LE(file.bytes_read(), std::max(16 * kKiB, 2 * file.Get("a").offset));
    EXPECT_NEAR(seen, file.bytes_read(), 1024);  // The witness's own read counts too.
    records::Hand(model::Describe(file));
  }
}

TEST_F(GgufHeader, RefusesAHeaderPastTheCapWithoutReadingIt) {
  const std::string start = Preamble(0, 1) + Key("k", Value::Text(""));
  std::string bytes = start.substr(0, start.size() - 8);
  Append<std::uint64_t>(bytes, 256 * kMiB - start.size() + 1);
  const std::string path = scratch_.Write("long.gguf", bytes);
  std::filesystem::resize_file(path, 300 * kMiB);
  const std::uint64_t before = BytesReadByProcess();
  EXPECT_REFUSED(kOverLimit, "256 MiB", ModelFile(path));
  EXPECT_LT(BytesReadByProcess() - before, kMiB);
}

TEST_F(GgufHeader, RefusesCountsAndNestingPastTheirLimits) {
  EXPECT_REFUSED(kOverLimit, "tensors", Parse(Preamble(kMaxTensors + 1, 0)));
  EXPECT_REFUSED(kOverLimit, "keys", Parse(Preamble(0, kMaxKeys + 1)));
  Value nested = Value::Flag(true);
  for (std::uint64_t i = 0; i < kMaxArrayDepth; ++i) nested = Value::Array(nested.type, {nested});
  EXPECT_EQ(Parse(Preamble(0, 1) + Key("k", nested)).metadata.values.size(), 1U);
  EXPECT_REFUSED(kOverLimit, "nested", Parse(Preamble(0, 1) + Key("k", Value::Array(nested.type, {nested}))));
  EXPECT_REFUSED(kOverflow, "tensor t", Parse(Preamble(1, 0) + Tensor(0, std::uint64_t{1} << 61, 0)));
}

TEST_F(GgufHeader, RefusesTruncationAtEveryLength) {
  const std::string whole = fixtures::Contents(Written(Sample()));
  EXPECT_EQ(Parse(whole).tensors.size(), 3U);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_REFUSED(kTruncated, "truncated", Parse(whole.substr(0, length))) << length << " bytes";
  }
}

TEST_F(GgufHeader, RefusesAFileThatShrinksWhileItIsRead) {
  const std::string path = scratch_.Write("shrinks.gguf", "12345678");
  const InputFile file(path);
  std::filesystem::resize_file(path, 4);
  std::string bytes(8, '\0');
  EXPECT_REFUSED(kTruncated, "while it was being read", file.ReadAt(0, bytes));
}

TEST_F(GgufHeader, RefusesOtherFilesByName) {
  EXPECT_REFUSED(kUnsupported, "big-endian", Parse(std::string("GGUF\0\0\0\3", 8) + std::string(16, '\0')));
  EXPECT_REFUSED(kUnsupported, "version 1", Parse(std::string("GGUF\1\0\0\0", 8) + std::string(16, '\0')));
  EXPECT_REFUSED(kMalformed, "Git LFS", Parse("version https://git-lfs.github.com/spec/v1\nsize 1\n"));
  EXPECT_REFUSED(kMalformed, "not a GGUF file", Parse("<!doctype html>"));
  EXPECT_REFUSED(kMalformed, "twice", Parse(Preamble(0, 2) + Key("k", Value::Flag(true)) + Key("k", Value::Real(1))));
  EXPECT_REFUSED(kIo, "nowhere.gguf", ModelFile(scratch_.Path("nowhere.gguf")));
  EXPECT_REFUSED(kIo, "not a regular file", ModelFile(scratch_.Path("")));
}

TEST_F(GgufHeader, ListsAnUnknownTypeAndRefusesItsSize) {
  const ModelFile file(scratch_.Write("new.gguf", Preamble(1, 0) + Tensor(200, 1, 0) + std::string(64, '\0')));
  EXPECT_EQ(model::Describe(file).unknown_tensors, std::vector<std::string>{"t"});
  EXPECT_REFUSED(kUnsupported, "tensor t: unknown type 200", file.Get("t").Bytes());
}

TEST_F(GgufHeader, OpensASplitModelFromAnyShard) {
  const std::vector<std::string> paths = Sample().WriteSplit(scratch_.Path("split"), {0, 2, 1});
  EXPECT_EQ(paths[1], scratch_.Path("split-00002-of-00003.gguf"));
  for (const std::string& path : paths) {
    const ModelFile file(path);
    EXPECT_EQ(file.shards().size(), 3U);
    EXPECT_EQ(file.architecture(), "sample");
    ExpectSampleTensors(file);
  }
}

TEST_F(GgufHeader, RefusesAnIncompleteSplitModel) {
  const std::vector<std::string> paths = Sample().WriteSplit(scratch_.Path("split"), {1, 1, 1});
  std::filesystem::rename(paths[2], scratch_.Path("renamed.gguf"));
  EXPECT_REFUSED(kMissing, "missing shard 3 of 3: " + paths[2], ModelFile(paths[0]));
  EXPECT_REFUSED(kMissing, "-00003-of-00003.gguf", ModelFile(scratch_.Path("renamed.gguf")));
  std::filesystem::copy(paths[1], paths[2]);
  EXPECT_REFUSED(kMalformed, "it is shard 2 of 3", ModelFile(paths[0]));
}

TEST_F(GgufHeader, DamagedBytesParseWithinTheFileOrAreRefused) {
  const std::string whole = fixtures::Contents(Written(Sample()));
  int opened = 0;
  EXPECT_TRUE(fixtures::Holds(3000, [&] {
    const auto below = [](std::size_t end) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, end)); };
    std::string bytes = whole;
    for (std::size_t edits = 1 + below(4); edits > 0; --edits)
      bytes[below(bytes.size())] = static_cast<char>(below(256));
    Header header;
    try {
      header = Parse(bytes);
    } catch (const Error&) {
      return;
    }
    ++opened;
    for (const auto& [key, value] : header.metadata.values) RC_ASSERT(!value.Summary().empty());
    for (const TensorInfo& tensor : header.tensors) {
      if (FindTraits(tensor.type) != nullptr) RC_ASSERT(tensor.offset + tensor.Bytes() <= bytes.size());
    }
  }));
  EXPECT_GT(opened, 300);
  EXPECT_LT(opened, 2700);
}

}  // namespace
}  // namespace engine::gguf
