#include "tools/assay/source/test_code.h"

#include <algorithm>

namespace assay {

bool IsAssertionName(std::string_view name) {
  const Strings parts = NameParts(name);
  const bool is_macro = std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  const bool prefixed = parts.size() > 1 && IsAmong(parts[0], {"catch", "doctest", "static", "boost", "test"});
  const std::string verb = parts.empty() ? "" : parts[prefixed && is_macro ? 1 : 0];
  return Has(parts, "assert") || IsAmong(verb, {"check", "verify", "compare", "validate"}) ||
         (verb == "expect" && name != "expect") || (is_macro && IsAmong(verb, {"require", "fail"})) ||
         IsAmong(name, {"raises", "warns", "fail", "panic", "gradcheck", "ADD_FAILURE", "AssertionError"});
}

bool IsApproximate(std::string_view name) {
  return HasPart(name, {"approx", "near", "close", "allclose", "isclose", "almost", "within"});
}

TestCode::TestCode(const Tokens& tokens, const std::vector<Span>& parts, const TestFile& file)
    : tokens_(tokens), tests_(tokens.size()) {
  const auto end_of = [&](Span span) { return std::min(span.end, tokens.size()); };
  for (const DeclaredTest& test : file.tests) {
    std::fill_n(&tests_[test.span.first], end_of(test.span) - test.span.first, &test.id);
  }
  std::vector<bool> shadowed(tokens.size());
  for (const DeclaredTest& test : file.shadowed) {
    for (std::size_t at = test.span.first; at < end_of(test.span); ++at) {
      shadowed[at] = true;
    }
  }
  for (const Span part : parts) {
    for (std::size_t at = part.first; at < end_of(part); ++at) {
      if (!shadowed[at]) {
        places_.push_back(at);
      }
    }
  }
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Span value = tokens[at].word() && !InParentheses(at) ? ValueOf(at) : Span();
    if (value.size() > 0 && !tokens.IsAny(value.first - 1, {"+=", "*="})) {
      values_[{tokens[at].text, at}] = value;
    }
  }
}

const std::string& TestCode::TestAt(std::size_t at) const {
  static const std::string no_test;
  return at < tests_.size() && tests_[at] != nullptr ? *tests_[at] : no_test;
}

std::size_t TestCode::CallAt(std::size_t at) const {
  std::size_t next = at + 1;
  if (tokens_.Is(next, "!")) {
    ++next;
  } else if (tokens_.Is(next, "<") && tokens_.syntax() == Syntax::kC) {
    next = tokens_.Find({next, next + kReach}, {">", ";"}) + 1;
  }
  return tokens_[at].word() && tokens_.Is(next, "(") ? next : kNoToken;
}

bool TestCode::IsDefinition(std::size_t at) const {
  if (tokens_.syntax() != Syntax::kC) {
    return tokens_.IsAny(at - 1, {"def", "fn"});
  }
  if (!tokens_[at].word() || !tokens_.Is(at + 1, "(") ||
      tokens_.IsAny(at, {"if", "for", "while", "switch", "catch", "constexpr"})) {
    return false;
  }
  const bool has_type = tokens_[at - 1].word() || tokens_.IsAny(at - 1, {">", "*", "&"});
  return tokens_.Is(at - 1, "define") || (has_type && tokens_.IsAny(tokens_.Next(at + 1), {"{", "const", "noexcept"}));
}

Span TestCode::ExpressionAt(std::size_t first, bool to_line_end) const {
  const bool takes_commas = IsPython() && tokens_[first].parent == kNoToken;
  std::size_t at = first;
  for (; at < tokens_.size(); at = tokens_.Next(at)) {
    const bool new_line = at > first && tokens_[at].starts_line && (to_line_end || takes_commas);
    if (new_line || tokens_.IsAny(at, {";", ")", "]", "}", "=", "+=", "*=", ":"}) ||
        (tokens_.Is(at, ",") && !takes_commas)) {
      break;
    }
  }
  return {first, std::min(at, tokens_.size())};
}

Span TestCode::ValueOf(std::size_t at) const {
  if (tokens_.Is(at - 1, "define")) {
    return ExpressionAt(at + 1, true);
  }
  if (tokens_[at].string()) {
    return tokens_.Is(at + 1, ":") ? ExpressionAt(at + 2, false) : Span();
  }
  std::size_t next = tokens_.Is(at + 1, "[") ? tokens_.Next(at + 1) : at + 1;
  if (tokens_.Is(next, ":") && !tokens_[next + 1].starts_line) {
    next = tokens_.Find({next, next + kReach}, {"=", ",", ")", ";", "}"});
  }
  if (tokens_.syntax() == Syntax::kC && tokens_.Is(next, "{") && !IsDefinition(at)) {
    return {next, tokens_.Next(next)};
  }
  return tokens_.IsAny(next, {"=", "*=", "+="}) ? ExpressionAt(next + 1, false) : Span();
}

Span TestCode::Resolved(Span span) const {
  if (span.size() != 1 || !tokens_[span.first].word()) {
    return span;
  }
  const std::string_view name = tokens_[span.first].text;
  const auto later = values_.lower_bound({name, span.first});
  const bool has_value = later != values_.begin() && std::prev(later)->first.first == name;
  return has_value ? std::prev(later)->second : span;
}

}  // namespace assay
