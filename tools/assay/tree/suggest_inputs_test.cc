#include "tools/assay/tree/suggest_inputs.h"

#include <gmock/gmock.h>

#include <random>

#include "tools/assay/config/write_inputs.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The suggestion for a gate that read `used`, after a trip through assay.toml. A path with a final slash in `others` is
// a submodule, which may hold some of `used`.
class Suggestion {
 public:
  Suggestion(const Strings& used, const Strings& others) {
    for (const std::string& path : others) {
      snapshot_.tree.push_back({std::string(Trim(path, "/")), path.ends_with('/') ? kModeSubmodule : kModeFile});
    }
    SortTree(snapshot_.tree);
    for (const std::string& path : used) {
      if (snapshot_.Holder(path) == nullptr) {
        snapshot_.tree.push_back({path});
        SortTree(snapshot_.tree);
      }
    }
    const std::string toml = "version = 1\n[gate.g]\ncommand = 't'\nrunner = 'gtest'\noutputs = ['/made/']\n";
    patterns = SuggestInputs(ParseConfig(toml), snapshot_, used);
    config_ = ParseConfig(WithInputs(toml, "g", patterns));
    InputIndex(config_, snapshot_.tree).CheckPatterns(config_.gates[0]);
  }

  // Those of the paths, present or future, that are inputs.
  Strings Takes(Strings paths) const {
    const Inputs inputs(config_, config_.gates[0]);
    std::erase_if(paths, [&](const std::string& path) {
      const Entry* holder = snapshot_.Holder(path);
      return !inputs.Has(holder != nullptr ? *holder : Entry{path});
    });
    return paths;
  }

  Strings patterns;

 private:
  Snapshot snapshot_;
  Config config_;
};

TEST(SuggestInputs, NoPatternIsGivenOnlyToBeTakenBack) {
  EXPECT_THAT(Suggestion({"tests/cpu.rs"}, {"tests/gpu.rs"}).patterns, ElementsAre("/tests/cpu.rs"));
}

TEST(SuggestInputs, TakesLikelyNewFilesAndLeavesOtherGatesFiles) {
  const Strings unread = {"tests/test_b.cc", "src/cuda/k.cu", "src/cuda/k.h", "src/cuda/CMakeLists.txt",
                          "src/gpu.cu",      "README.md",     "docs/a.md"};
  const Suggestion suggestion({"src/a.c", "include/p/a.h", "tests/test_a.cc", "tests/golden/1.txt"}, unread);
  EXPECT_THAT(suggestion.patterns, ElementsAre("/include/**", "/src/*.[ch]*", "!/src/*.cu", "/tests/*.[ch]*",
                                               "!/tests/test*.cc", "/tests/test_a.cc", "/tests/golden/**"));
  const Strings likely = {"src/b.c", "src/a.h", "tests/a.h", "include/p/b.h", "tests/golden/2.txt"};
  EXPECT_EQ(suggestion.Takes(likely), likely);
  EXPECT_THAT(suggestion.Takes(unread), IsEmpty());
}

TEST(SuggestInputs, TakesANewConftestAndANewTestOfAGateThatRunsMostOfThem) {
  const Strings future = {"tests/conftest.py", "tests/test_new.py", "pkg/new.py", "tests/test_c.py"};
  EXPECT_THAT(Suggestion({"pkg/a.py", "tests/test_a.py"}, {"tests/test_c.py"}).Takes(future),
              ElementsAre("tests/conftest.py", "pkg/new.py"));
  EXPECT_THAT(Suggestion({"pkg/a.py", "tests/test_a.py", "tests/test_b.py"}, {"tests/test_c.py"}).Takes(future),
              ElementsAre("tests/conftest.py", "tests/test_new.py", "pkg/new.py"));
}

TEST(SuggestInputs, TakesWholeSubmodulesThatWereRead) {
  const Suggestion suggestion({"3rd/cutlass/include/gemm.h"}, {"3rd/cutlass/", "3rd/spdlog/", ".gitmodules"});
  EXPECT_THAT(suggestion.patterns, ElementsAre("/.gitmodules", "/3rd/cutlass/**"));
  EXPECT_THAT(suggestion.Takes({"3rd/spdlog"}), IsEmpty());
}

TEST(SuggestInputs, TakesConfigurationThatWasNotRead) {
  const Strings configuration = {"CMakeLists.txt",     "CMakePresets.json", "Makefile",           "Cargo.lock",
                                 "lib/Cargo.toml",     "lib/build.rs",      "pytest.ini",         "conftest.py",
                                 ".cargo/config.toml", "cmake/flags.cmake", "rust-toolchain.toml"};
  EXPECT_EQ(Suggestion({"lib/src/lib.rs"}, configuration).Takes(configuration), configuration);
}

TEST(SuggestInputs, LeavesOutOutputsAndTheNeighboursOfAFileAtTheRoot) {
  EXPECT_THAT(Suggestion({"README.md", "made/table.h"}, {"CHANGELOG.md"}).patterns, ElementsAre("/README.md"));
}

TEST(SuggestInputs, CoversWhatWasReadInSeededTreesWithOddNames) {
  const Strings folders = {"", "src/", "src/a b/", "tests/", "tests/[x]/", "caf\xe9/", "é/", "!d/", "x.c/"};
  const Strings names = {"a.c",      "b.cu",   "a.h",   "test_a.cc", "test_b.cc",   "x_test.cc", "test_a.py",
                         "m.py",     "a*.txt", "run",   "end ",      "q\"\\.bin",   "line\nend", "\xff.dat",
                         "Makefile", ".env",   "a.[x]", "t.cmake",   "conftest.py", "b_test.py", "#1.rs"};
  std::mt19937 random(19);
  for (int round = 0; round < 200; ++round) {
    Strings used, others;
    for (int i = 0; i < 25; ++i) {
      const std::string& folder = folders[random() % folders.size()];
      (i % 2 == 0 ? used : others).push_back(folder + names[random() % names.size()]);
    }
    const Suggestion suggestion(used, others);
    ASSERT_EQ(suggestion.Takes(used), used) << Join(suggestion.patterns);
  }
}

}  // namespace
}  // namespace assay
