// Source text as tokens with matched brackets. assay reads tests from commits that it must not build or run, so it has
// no compiler to ask. Comments and code under `#if 0` are left out. One pass reads any text, well formed or not.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

enum class Syntax : std::uint8_t {
  kC,  // C++ and CUDA too.
  kRust,
  kPython,    // Meson and Bazel too.
  kSettings,  // TOML and JSON: as Python, but a word may hold dashes.
  kCMake,
};

inline constexpr std::size_t kNoToken = std::string_view::npos;
inline constexpr std::size_t kMaxNesting = 256;

struct Token {
  enum class Kind : std::uint8_t { kMark, kWord, kNumber, kString };
  std::string_view text;
  Kind kind = Kind::kMark;
  bool starts_line = false;  // A line that a backslash continues is no new line.
  std::size_t column = 0;
  std::size_t parent = kNoToken;  // The bracket that it stands in.
  std::size_t closer = kNoToken;  // Of an opening bracket that has one.

  bool word() const { return kind == Kind::kWord; }
  bool number() const { return kind == Kind::kNumber; }
  bool string() const { return kind == Kind::kString; }
  bool opens() const { return closer != kNoToken; }

  // A string's content, and any other token's text.
  std::string_view Unquoted() const;
  double Value() const;
};

struct Span {
  std::size_t first = 0, end = 0;
  std::size_t size() const { return end - first; }
};

using Names = std::initializer_list<std::string_view>;
bool IsAmong(std::string_view text, Names names);

// The words of an identifier, in lower case: "kMaxAbs_diff2" has k, max, abs and diff.
Strings NameParts(std::string_view name);
bool HasPart(std::string_view name, Names parts);

class Tokens {
 public:
  // The text must outlive this. Throws Refused when brackets nest deeper than kMaxNesting.
  Tokens(std::string_view text, Syntax syntax);

  Syntax syntax() const { return syntax_; }
  std::size_t size() const { return tokens_.size(); }
  Span All() const { return {0, size()}; }

  // An empty token stands at every place outside the text, so that neighbours need no check of bounds.
  const Token& operator[](std::size_t at) const;
  bool Is(std::size_t at, std::string_view text) const { return (*this)[at].text == text; }
  bool IsAny(std::size_t at, Names texts) const { return IsAmong((*this)[at].text, texts); }

  // The place after a token, or after all that it brackets.
  std::size_t Next(std::size_t at) const;
  // The first of the texts in the span, outside its brackets, or else the span's end.
  std::size_t Find(Span span, Names texts) const;
  // The first token of a later line, outside brackets that open on the way.
  std::size_t LineEnd(std::size_t at) const;

  // What the bracket at a place holds, whole and between its commas. Nothing for any other token.
  Span Inside(std::size_t at) const;
  std::vector<Span> Arguments(std::size_t at) const { return Items(Inside(at)); }
  std::vector<Span> Items(Span span) const;

  // The tokens as no formatter changes them: without brackets, commas and semicolons, and with one spelling for each
  // string and number.
  Strings Words(Span span) const;
  std::string_view Source(Span span) const;
  // The start of the source, on one line, for a message.
  std::string Shown(Span span) const;

 private:
  Syntax syntax_;
  std::vector<Token> tokens_;
};

}  // namespace assay
