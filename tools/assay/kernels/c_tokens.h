// Small steps over the tokens of a source, which the readers of kernels share.
#pragma once

#include <algorithm>

#include "tools/assay/source/tokens.h"

namespace assay {

// The lines of tokens that are asked for in the order of the text.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text) : counted_(text.data()) {}

  std::int64_t LineOf(const Token& token) {
    line_ += std::count(std::exchange(counted_, token.text.data()), token.text.data(), '\n');
    return line_;
  }

 private:
  const char* counted_;
  std::int64_t line_ = 1;
};

inline bool StartsDirective(const Tokens& tokens, std::size_t at) {
  return tokens[at].starts_line && tokens.Is(at, "#");
}

// Unlike Tokens::LineEnd, it pays no heed to brackets.
inline std::size_t NextLine(const Tokens& tokens, std::size_t at) {
  for (++at; at < tokens.size() && !tokens[at].starts_line;) {
    ++at;
  }
  return at;
}

// Whether a word that takes arguments in a declaration is something other than the declared name.
inline bool IsAttribute(std::string_view word) {
  return (word.starts_with("__") && word.ends_with("__")) ||
         IsAmong(word, {"alignas", "decltype", "noexcept", "throw", "__declspec", "_Pragma", "void", "static_assert"});
}

}  // namespace assay
