// Finds the spellings that belong to engine/arch in the strings of a C++ source.
#pragma once

#include <string>
#include <vector>

#include "engine/arch/model.h"
#include "engine/tokenizer/unicode.h"

namespace gates {

// The string literals of a source, with their quotes. Comments, characters and #include lines are passed over.
inline std::vector<std::string> StringLiterals(const std::string& source) {
  static const engine::Pattern kTokens(R"re(//.*|/\*(?s:.*?)\*/|#include.*|\b\d[\w']*|'(?:\\.|[^'\\])+')re"
                                       R"re(|R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\])*+")re");
  std::vector<std::string> literals;
  kTokens.Split(engine::DecodeLeniently(source), [&](std::string_view token, bool matched) {
    if (matched && (token.starts_with('"') || token.starts_with("R\""))) literals.emplace_back(token);
  });
  return literals;
}

class ArchScan {
 public:
  // `names_source` is the text of engine/arch/names.h, the one list of those spellings.
  explicit ArchScan(const std::string& names_source) : pattern_(Alternatives(names_source)) {}

  // The literals in `source` that hold a key, a tensor's name, or an architecture's name and a dot.
  std::vector<std::string> Strays(const std::string& source) const {
    std::vector<std::string> strays;
    for (const std::string& literal : StringLiterals(source)) {
      bool found = false;
      pattern_.Split(literal, [&](std::string_view, bool matched) { found = found || matched; });
      if (found) strays.push_back(literal);
    }
    return strays;
  }

 private:
  static std::string Exactly(const std::string& text) { return "\\Q" + text + "\\E"; }

  static std::string Alternatives(const std::string& names_source) {
    std::string pattern;
    for (const engine::arch::Architecture& architecture : engine::arch::kArchitectures) {
      pattern += "\\b" + Exactly(std::string(architecture.name) + ".") + "(?!cpp\\b)|";  // llama.cpp is a program.
    }
    for (const std::string& literal : StringLiterals(names_source)) {
      if (literal != "\".\"") pattern += Exactly(literal.substr(1, literal.size() - 2)) + "|";
    }
    pattern.pop_back();
    return pattern;
  }

  engine::Pattern pattern_;
};

}  // namespace gates
