// A C++ file as a list of what it defines outside functions, and the words that each definition uses. Without a
// compiler this is a guess, which errs towards more names.
#pragma once

#include "tools/assay/base/hash.h"

namespace assay {

// The name of the definitions that are used without being named.
inline constexpr std::string_view kEveryKernelUses = "operator";

// Holds views into the text that it was made from.
struct Definition {
  std::vector<std::string_view> names;
  std::set<std::string_view> words;
  std::string sha256;  // Of its tokens, and of the `#if` lines that it stands under.
  std::int64_t line = 0;
  bool is_macro = false;
  bool has_kernel = false;  // It has `__global__`, and a body.
};

// None for a text whose brackets nest too deep.
std::vector<Definition> DefinitionsOf(std::string_view text);

}  // namespace assay
