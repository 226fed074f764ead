#include "tools/assay/source/tokens.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace assay {
namespace {

using Kind = Token::Kind;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsBlank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool IsBeyondAscii(char c) { return static_cast<unsigned char>(c) >= 0x80; }

// What follows the `#` of a line of C's preprocessor. Empty for any other line.
std::string_view Directive(std::string_view line) {
  line = Trim(line);
  return Consume(line, "#") ? Trim(line) : "";
}

bool IsNeverTrue(std::string_view directive) {
  return Consume(directive, "if") && IsAmong(Trim(directive.substr(0, directive.find('/')), " \t()"), {"0", "false"});
}

class Lexer {
 public:
  Lexer(std::string_view text, Syntax syntax) : text_(WithoutBom(text)), syntax_(syntax) {}

  std::vector<Token> Read() {
    while (at_ < text_.size()) {
      if (!SkipBlank() && !SkipComment()) {
        ReadToken();
      }
    }
    return std::move(tokens_);
  }

 private:
  char Peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool At(std::string_view start) const { return text_.substr(at_).starts_with(start); }
  std::size_t EndOfLine() const { return std::min(text_.find('\n', at_), text_.size()); }
  std::string_view RestOfLine() const { return text_.substr(at_, EndOfLine() - at_); }
  bool HasSlashComments() const { return syntax_ == Syntax::kC || syntax_ == Syntax::kRust; }

  void SkipPast(const std::string& end) {
    const std::size_t found = text_.find(end, at_);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  std::size_t RunOf(char c, std::size_t ahead) const {
    std::size_t count = 0;
    while (Peek(ahead + count) == c) {
      ++count;
    }
    return count;
  }

  bool SkipBlank() {
    if (At("\\\n") || At("\\\r\n")) {
      SkipPast("\n");
      return true;
    }
    if (!IsBlank(Peek())) {
      return false;
    }
    if (text_[at_++] == '\n') {
      if (std::exchange(never_compiled_, false)) {
        SkipDeadLines();
      }
      line_start_ = at_;
      starts_line_ = true;
    }
    return true;
  }

  // Up to the `#else` or `#endif` that ends an `#if 0`.
  void SkipDeadLines() {
    for (int depth = 0; at_ < text_.size(); SkipPast("\n")) {
      const std::string_view directive = Directive(RestOfLine());
      if (depth == 0 && (directive.starts_with("el") || directive.starts_with("endif"))) {
        return;
      }
      depth += directive.starts_with("if") ? 1 : 0;
      depth -= directive.starts_with("endif") ? 1 : 0;
    }
  }

  bool SkipComment() {
    if (HasSlashComments() && At("/*")) {
      SkipBlockComment();
      return true;
    }
    if (!At(HasSlashComments() ? "//" : "#")) {
      return false;
    }
    ++at_;
    if (!SkipCMakeBrackets()) {
      at_ = EndOfLine();
    }
    return true;
  }

  // Rust's nest.
  void SkipBlockComment() {
    at_ += 2;
    for (int depth = 1; depth > 0 && at_ < text_.size();) {
      const bool opens = syntax_ == Syntax::kRust && At("/*");
      const bool closes = At("*/");
      depth += static_cast<int>(opens) - static_cast<int>(closes);
      at_ += opens || closes ? 2 : 1;
    }
  }

  bool SkipCMakeBrackets() {
    if (syntax_ != Syntax::kCMake || Peek() != '[') {
      return false;
    }
    const std::size_t signs = RunOf('=', 1);
    if (Peek(1 + signs) != '[') {
      return false;
    }
    SkipPast("]" + std::string(signs, '=') + "]");
    return true;
  }

  void ReadToken() {
    if (syntax_ == Syntax::kC && starts_line_ && Peek() == '#') {
      never_compiled_ = IsNeverTrue(Directive(RestOfLine()));
    }
    const std::size_t start = at_;
    const Kind kind = syntax_ == Syntax::kCMake ? SkipCMakeToken() : SkipToken();
    at_ = std::min(at_, text_.size());
    tokens_.push_back(
        {text_.substr(start, at_ - start), kind, std::exchange(starts_line_, false), start - line_start_});
  }

  Kind SkipCMakeToken() {
    if (SkipCMakeBrackets()) {
      return Kind::kString;
    }
    if (Peek() == '"') {
      SkipQuoted("\"", true);
      return Kind::kString;
    }
    if (Peek() == '(' || Peek() == ')') {
      ++at_;
      return Kind::kMark;
    }
    while (at_ < text_.size() && !IsBlank(Peek()) && !Contains("()\"#", text_.substr(at_, 1))) {
      at_ += Peek() == '\\' ? 2 : 1;
    }
    return Kind::kWord;
  }

  Kind SkipToken() {
    if (SkipString()) {
      return Kind::kString;
    }
    const bool starts_fraction = Peek() == '.' && IsDigit(Peek(1)) && (at_ == 0 || !ContinuesOperand(text_[at_ - 1]));
    if (IsDigit(Peek()) || starts_fraction) {
      SkipNumber();
      return Kind::kNumber;
    }
    if (InWord(Peek())) {
      return SkipWord();
    }
    at_ += IsAmong(text_.substr(at_, 2), {"==", "!=", "<=", ">=", "&&", "||", "::", "->", "=>", "+=", "*=", "<<", ".."})
               ? 2
               : 1;
    return Kind::kMark;
  }

  static bool ContinuesOperand(char c) { return IsWordCharacter(c) || c == ')' || c == ']'; }
  bool InWord(char c) const {
    return IsWordCharacter(c) || IsBeyondAscii(c) || (c == '-' && syntax_ == Syntax::kSettings);
  }

  Kind SkipWord() {
    const std::size_t start = at_;
    while (InWord(Peek())) {
      ++at_;
    }
    return SkipRawString(text_.substr(start, at_ - start)) ? Kind::kString : Kind::kWord;
  }

  bool SkipRawString(std::string_view prefix) {
    if (syntax_ == Syntax::kRust && IsAmong(prefix, {"r", "br", "cr"})) {
      const std::size_t hashes = RunOf('#', 0);
      if (Peek(hashes) != '"') {
        return false;
      }
      at_ += hashes + 1;
      SkipPast("\"" + std::string(hashes, '#'));
      return true;
    }
    if (syntax_ != Syntax::kC || Peek() != '"' || !IsAmong(prefix, {"R", "LR", "uR", "UR", "u8R"})) {
      return false;
    }
    const std::string_view delimiter = text_.substr(at_ + 1, 16);
    SkipPast(fmt::format("){}\"", delimiter.substr(0, delimiter.find('('))));
    return true;
  }

  void SkipNumber() {
    for (++at_;; ++at_) {
      const bool exponent_sign = (Peek() == '-' || Peek() == '+') && Contains("eEpP", text_.substr(at_ - 1, 1));
      const bool separator = syntax_ == Syntax::kC && Peek() == '\'' && IsWordCharacter(Peek(1));
      const bool point = Peek() == '.' && Peek(1) != '.';
      if (!IsWordCharacter(Peek()) && !exponent_sign && !separator && !point) {
        return;
      }
    }
  }

  bool SkipString() {
    if (Peek() != '"' && (Peek() != '\'' || AtLifetime())) {
      return false;
    }
    const bool triple = !HasSlashComments() && Peek(1) == Peek() && Peek(2) == Peek();
    SkipQuoted(text_.substr(at_, triple ? 3 : 1), triple || syntax_ == Syntax::kRust);
    return true;
  }

  bool AtLifetime() const {
    return syntax_ == Syntax::kRust && Peek(1) != '\\' && Peek(2) != '\'' && !IsBeyondAscii(Peek(1));
  }

  void SkipQuoted(std::string_view quote, bool spans_lines) {
    for (at_ += quote.size(); at_ < text_.size() && (spans_lines || Peek() != '\n');) {
      if (At(quote)) {
        at_ += quote.size();
        return;
      }
      at_ += At("\\\r\n") ? 1 : 0;
      at_ += Peek() == '\\' ? 2 : 1;
    }
  }

  std::string_view text_;
  Syntax syntax_;
  std::size_t at_ = 0, line_start_ = 0;
  bool starts_line_ = true, never_compiled_ = false;
  std::vector<Token> tokens_;
};

// The branches of an `#if` may leave a bracket unmatched. A closing brace then ends the parentheses that are open.
void MatchBrackets(std::vector<Token>& tokens) {
  constexpr std::string_view kOpeners = "([{", kClosers = ")]}";
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const char mark = tokens[at].kind == Kind::kMark ? tokens[at].text.front() : ' ';
    while (mark == '}' && !open.empty() && tokens[open.back()].text != "{") {
      open.pop_back();
    }
    if (!open.empty() && mark == kClosers[kOpeners.find(tokens[open.back()].text)]) {
      tokens[open.back()].closer = at;
      open.pop_back();
    }
    tokens[at].parent = open.empty() ? kNoToken : open.back();
    if (kOpeners.find(mark) != std::string_view::npos) {
      open.push_back(at);
    }
    if (open.size() > kMaxNesting) {
      throw Refused(fmt::format("its brackets nest more than {} deep", kMaxNesting));
    }
  }
}

}  // namespace

std::string_view Token::Unquoted() const { return string() ? Trim(text, "\"'") : text; }

double Token::Value() const {
  std::string digits(text.substr(0, 64));
  std::erase_if(digits, [](char c) { return c == '_' || c == '\''; });
  return std::strtod(digits.c_str(), nullptr);
}

bool IsAmong(std::string_view text, Names names) { return std::find(names.begin(), names.end(), text) != names.end(); }

Strings NameParts(std::string_view name) {
  Strings parts;
  unsigned char previous = ' ';
  for (const unsigned char c : name) {
    if (std::isalpha(c) != 0) {
      if (std::isalpha(previous) == 0 || (std::islower(previous) != 0 && std::isupper(c) != 0)) {
        parts.emplace_back();
      }
      parts.back() += static_cast<char>(std::tolower(c));
    }
    previous = c;
  }
  return parts;
}

bool HasPart(std::string_view name, Names parts) {
  return std::ranges::any_of(NameParts(name), [&](const std::string& part) { return IsAmong(part, parts); });
}

Tokens::Tokens(std::string_view text, Syntax syntax) : syntax_(syntax), tokens_(Lexer(text, syntax).Read()) {
  MatchBrackets(tokens_);
}

const Token& Tokens::operator[](std::size_t at) const {
  static constexpr Token kOutside;
  return at < size() ? tokens_[at] : kOutside;
}

std::size_t Tokens::Next(std::size_t at) const { return ((*this)[at].opens() ? tokens_[at].closer : at) + 1; }

std::size_t Tokens::Find(Span span, Names texts) const {
  std::size_t at = span.first;
  while (at < span.end && !IsAny(at, texts)) {
    at = Next(at);
  }
  return std::min(at, span.end);
}

std::size_t Tokens::LineEnd(std::size_t at) const {
  at = Next(at);
  while (at < size() && !tokens_[at].starts_line) {
    at = Next(at);
  }
  return std::min(at, size());
}

Span Tokens::Inside(std::size_t at) const { return (*this)[at].opens() ? Span{at + 1, tokens_[at].closer} : Span(); }

std::vector<Span> Tokens::Items(Span span) const {
  std::vector<Span> items;
  for (std::size_t at = span.first; at < span.end; at = items.back().end + 1) {
    items.push_back({at, Find({at, span.end}, {","})});
  }
  return items;
}

Strings Tokens::Words(Span span) const {
  Strings words;
  for (std::size_t at = span.first; at < span.end; ++at) {
    const Token& token = (*this)[at];
    if (token.string()) {
      words.push_back("\"" + ReplaceAll(std::string(token.Unquoted()), "\r", ""));
    } else if (token.number()) {
      words.push_back(fmt::format("{}", token.Value()));
    } else if (token.word() || !Contains("()[]{},;", token.text)) {
      words.emplace_back(token.text);
    }
  }
  return words;
}

std::string_view Tokens::Source(Span span) const {
  span.end = std::min(span.end, size());
  if (span.first >= span.end) {
    return {};
  }
  const std::string_view last = tokens_[span.end - 1].text;
  return {tokens_[span.first].text.data(), last.data() + last.size()};
}

std::string Tokens::Shown(Span span) const {
  constexpr std::size_t kLength = 80;
  std::string shown;
  for (const char c : Source(span).substr(0, 8 * kLength)) {
    if (!IsBlank(c) || !shown.ends_with(' ')) {
      shown += IsBlank(c) ? ' ' : c;
    }
  }
  return Cut(shown, kLength);
}

}  // namespace assay
