// Claim: tensor names and `<architecture>.` keys are spelled only in engine/arch.
#include <filesystem>

#include "fixtures/scratch.h"
#include "gates/arch_scan.h"
#include "gates/goldens.h"

namespace gates {
namespace {

using Strings = std::vector<std::string>;

const Emits<records::ExactCheck> kEmits;

class ArchLiterals : public testing::Test {
 protected:
  const ArchScan scan_{fixtures::Contents(SourceFolder() / "engine/arch/names.h")};
};

TEST_F(ArchLiterals, NoneIsSpelledOutsideItsFolder) {
  Tally tally("source files", "engine/arch/names.h");
  for (const char* folder : {"engine", "tools/model"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(SourceFolder() / folder)) {
      const std::string path = entry.path().lexically_relative(SourceFolder());
      if (!entry.is_regular_file() || path.starts_with("engine/arch/") || path.ends_with("_test.cc")) continue;
      tally.Expect(scan_.Strays(fixtures::Contents(entry.path())), Strings{}, path);
    }
  }
}

TEST_F(ArchLiterals, TheScanFindsEveryKindOfSpelling) {
  for (const std::string literal : {R"("llama.anything")", R"("key qwen3moe.x")", R"("qwen3.")", R"("{}.block_count")",
                                    R"("blk.{}")", R"("token_embd.weight")", R"x(R"(a " ffn_down_exps)")x"}) {
    EXPECT_EQ(scan_.Strays("f(1'000, '\"', \"//\", " + literal + ", 'x');"), Strings{literal});
  }
}

TEST_F(ArchLiterals, TheDotIsADot) {
  EXPECT_EQ(scan_.Strays(R"(f("llama-bpe", "llama", "qwen3moe model", "blkid", "a_block_count");)"), Strings{});
}

TEST_F(ArchLiterals, CommentsAndTheProgramsNameAreNotSpellings) {
  EXPECT_EQ(scan_.Strays("// \"blk.0\"\n/* \n\"llama.x\" */ f(\"llama.cpp 9222\");"), Strings{});
}

}  // namespace
}  // namespace gates
