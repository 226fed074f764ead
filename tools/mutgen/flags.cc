#include "tools/mutgen/flags.h"

#include "tools/assay/base/regex.h"
#include "tools/mutgen/cuda_passes.h"
#include "tools/mutgen/libclang.h"

namespace assay::mutgen {
namespace {

// CMake's Makefiles give nvcc its include paths in a file.
Strings WithOptionFiles(const Strings& command, const fs::path& folder) {
  Strings words;
  Regex word(R"re((?:"[^"]*"|[^\s"])+)re");
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (command[i] != "--options-file" || i + 1 == command.size()) {
      words.push_back(command[i]);
      continue;
    }
    const std::string text = ReadIfPresent(folder / command[++i]);
    for (std::size_t at = 0; word.Search(text, at); at = word.End())
      words.push_back(ReplaceAll(std::string(word.Group(0)), "\"", ""));
  }
  return words;
}

// Only what decides which code is seen. Any other flag may be one that clang lacks.
Strings Kept(const Strings& words) {
  Strings flags;
  Regex paired("^-(?:[IDU]|isystem|iquote|idirafter|include|isysroot|-sysroot)$");
  Regex joined(
      R"(^-(?:[IDU].|isystem|iquote|-sysroot=|-?std=|O[0-3s]$|pthread$|march=|m(?:no-)?(?:avx|sse|ssse|fma|f16c|bmi))"
      R"(|f(?:no-)?(?:openmp|exceptions|rtti|char8_t|(?:un)?signed-char)$))");
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (paired.Search(words[i]) && i + 1 < words.size()) {
      flags.insert(flags.end(), {words[i], words[i + 1]});
      ++i;
    } else if (joined.Search(words[i])) {
      flags.push_back(ReplaceAll(words[i], "-isystem=", "-isystem"));
    }
  }
  return flags;
}

}  // namespace

std::vector<Strings> ParserFlags(const Strings& command, const fs::path& folder, const fs::path& file,
                                 const fs::path& stubs) {
  const Strings words = WithOptionFiles(command, folder);
  const bool cuda = file.extension() == ".cu" || file.extension() == ".cuh" || Has(words, "cu") || Has(words, "cuda");
  const bool c = (file.extension() == ".c" && !Has(words, "c++")) || Has(words, "c-header");
  Strings flags = Kept(words);
  flags.insert(flags.end(),
               {"-working-directory", folder, "-resource-dir", LoadLibclang().resources, "-w", "-ferror-limit=0", "-x",
                cuda ? "cuda"
                : c  ? "c"
                     : "c++"});
  if (!cuda) return {flags};
  std::vector<Strings> passes = CudaPasses(words, folder, stubs);
  for (Strings& pass : passes) pass.insert(pass.begin(), flags.begin(), flags.end());
  return passes;
}

}  // namespace assay::mutgen
