#include "tools/mutgen/flags.h"

#include <algorithm>

#include "tools/assay/base/process.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/generate/code.h"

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

std::string Architecture(const Strings& words) {
  Regex number(R"((?:sm|compute)_(\d+))");
  const std::string text = Join(words, " ");
  return number.Search(text) ? std::string(number.Group(1)) : "80";
}

// The loads and stores that nvcc has and clang 19 lacks.
std::string CacheHints() {
  std::string text;
  for (const char* hint : {"ca", "cg", "cs", "cv", "lu"})
    text += fmt::format("template <class T> __attribute__((device)) T __ld{}(const T*);\n", hint);
  for (const char* hint : {"cg", "cs", "wb", "wt"})
    text += fmt::format("template <class T, class V> __attribute__((device)) void __st{}(T*, V);\n", hint);
  return text;
}

}  // namespace

std::vector<Strings> ParserFlags(const Strings& command, const fs::path& folder, const fs::path& file,
                                 const fs::path& stubs) {
  const Strings words = WithOptionFiles(command, folder);
  const auto nvcc = std::ranges::find(words, "nvcc", [](const fs::path& word) { return word.filename().native(); });
  const bool cuda = file.extension() == ".cu" || file.extension() == ".cuh" || Has(words, "cu") || Has(words, "cuda");
  const bool c = (file.extension() == ".c" && !Has(words, "c++")) || Has(words, "c-header");
  Strings flags = Kept(words);
  flags.insert(flags.end(),
               {"-working-directory", folder, "-resource-dir", ASSAY_CLANG_RESOURCES, "-w", "-ferror-limit=0", "-x",
                cuda ? "cuda"
                : c  ? "c"
                     : "c++"});
  if (!cuda) return {flags};

  const std::optional<fs::path> compiler = FindProgram(nvcc != words.end() ? *nvcc : "nvcc", CurrentEnv(), folder);
  const fs::path toolkit = compiler ? fs::canonical(*compiler).parent_path().parent_path() : "/usr/local/cuda";
  WriteAtomic(stubs / "texture_fetch_functions.h", "");  // clang 19 includes it, and CUDA 13 has none.
  WriteAtomic(stubs / "cache_hints.h", CacheHints());
  // clang 19 knows no later architecture than 9.0.
  const std::string architecture = Architecture(words).size() > 2 ? "90" : Architecture(words);
  flags.insert(flags.end(),
               {"--cuda-path=" + toolkit.native(), "--cuda-gpu-arch=sm_" + architecture, "-nocudalib",
                "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__", "-isystem", toolkit / "include/cccl", "-idirafter", stubs,
                "-include", stubs / "cache_hints.h", "-Xclang", "-target-sdk-version=12.0"});
  std::vector<Strings> passes = {flags, flags};
  passes[0].emplace_back("--cuda-host-only");
  passes[1].emplace_back("--cuda-device-only");
  return passes;
}

}  // namespace assay::mutgen
