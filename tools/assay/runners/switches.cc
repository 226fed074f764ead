#include "tools/assay/runners/switches.h"

#include <algorithm>
#include <array>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::array kSwitches = {
    // Python drops every `assert`.
    "PYTHONOPTIMIZE",
    // Kernels run on the host, or are replaced.
    "TRITON_INTERPRET", "TRITON_KERNEL_OVERRIDE", "NUMBA_ENABLE_CUDASIM", "NUMBA_DISABLE_CUDA", "JAX_PLATFORMS",
    "JAX_PLATFORM_NAME",
    // Code runs without the compiler that it is written for.
    "NUMBA_DISABLE_JIT", "JAX_DISABLE_JIT", "PYTORCH_JIT", "TORCH_COMPILE_DISABLE", "TORCHDYNAMO_DISABLE",
    "TORCHDYNAMO_SUPPRESS_ERRORS",
    // A library's test helpers leave tests out.
    "TEST_SHARD_INDEX", "TEST_TOTAL_SHARDS", "JAX_TEST_TARGETS", "JAX_EXCLUDE_TEST_TARGETS",
    "PYTORCH_TESTING_DEVICE_ONLY_FOR", "PYTORCH_TESTING_DEVICE_EXCEPT_FOR"};

// make takes any start of a long option for the whole.
bool IsUnsafeLongOption(std::string_view word) {
  return std::ranges::any_of(
      std::array{"--just-print", "--dry-run", "--recon", "--ignore-errors", "--touch", "--question"},
      [word](std::string_view option) { return option.starts_with(word); });
}

// In "-snIinclude", the letters end at the first that takes a value.
std::string WithoutUnsafeLetters(std::string_view word) {
  const std::size_t value = std::min(word.find_first_of("CEfIjloOW"), word.size());
  std::string letters(word.substr(0, value));
  std::erase_if(letters, [](char letter) { return Contains("nitq", {&letter, 1}); });
  letters += word.substr(value);
  return letters == "-" ? "" : letters;
}

// The first word may be letters with no dash. Variables follow "--".
std::string SafeMakeFlags(std::string_view flags) {
  Regex next_word(R"((?s)(?:\\.|\S)+)");
  Strings kept;
  for (std::size_t at = 0; next_word.Search(flags, at); at = next_word.End()) {
    const std::string_view word = next_word.Group(0);
    if (word == "--") {
      kept.push_back("--" + std::string(flags.substr(next_word.End())));
      break;
    }
    const bool is_letters = !word.starts_with("--") && (word.starts_with('-') || (at == 0 && !Contains(word, "=")));
    if (is_letters) {
      kept.push_back(WithoutUnsafeLetters(word));
    } else if (!IsUnsafeLongOption(word)) {
      kept.emplace_back(word);
    }
  }
  std::erase(kept, "");
  return Join(kept, " ");
}

}  // namespace

void ClearSwitches(Env& env) {
  for (const char* name : kSwitches) {
    env.erase(name);
  }
  for (const char* name : {"MAKEFLAGS", "GNUMAKEFLAGS"}) {
    if (const auto flags = env.find(name); flags != env.end()) {
      flags->second = SafeMakeFlags(flags->second);
    }
  }
}

}  // namespace assay
