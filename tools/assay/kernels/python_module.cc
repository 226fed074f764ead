#include "tools/assay/kernels/python_module.h"

#include <algorithm>

namespace assay {
namespace {

std::string Joined(const Tokens& tokens, Span span) {
  std::string text;
  for (std::size_t at = span.first; at < span.end; ++at) {
    text += tokens[at].text;
  }
  return text;
}

// `list` is what follows the word `import`. `from` is empty for a plain import.
void AddImports(const Tokens& tokens, const std::string& from, Span list, PythonImports& imports) {
  for (const Span item : tokens.Is(list.first, "(") ? tokens.Arguments(list.first) : tokens.Items(list)) {
    const std::size_t as = tokens.Find(item, {"as"});
    const std::string name = Joined(tokens, {item.first, as});
    const std::string bound = as < item.end ? std::string(tokens[as + 1].text) : name.substr(0, name.find('.'));
    if (!from.empty()) {
      imports.emplace(bound, PythonImport{from, name});
    } else {
      imports.emplace(bound, PythonImport{as < item.end ? name : bound, ""});
    }
  }
}

bool IsOfTriton(const PythonImport& import) {
  return import.module == "triton" || import.module.starts_with("triton.");
}

// Whether the dotted name that ends here is Triton's or Gluon's `jit`.
bool EndsJit(const Tokens& tokens, std::size_t at, const PythonImports& imports) {
  const bool is_attribute = tokens.Is(at - 1, ".");
  if (is_attribute && !tokens.Is(at, "jit")) {
    return false;
  }
  std::size_t first = at;
  for (; tokens.Is(first - 1, ".") && tokens[first - 2].word(); first -= 2) {
    if (tokens.IsAny(first - 2, {"triton", "gluon"})) {
      return true;
    }
  }
  const auto [begin, end] = imports.equal_range(tokens[first].text);
  return std::any_of(begin, end, [&](const auto& bound) {
    return IsOfTriton(bound.second) && (is_attribute || bound.second.member == "jit");
  });
}

bool HasJitDecorator(const Tokens& tokens, Span decorators, const PythonImports& imports) {
  for (std::size_t at = decorators.first; at < decorators.end; at = tokens.Next(at)) {
    if (tokens[at].word() && EndsJit(tokens, at, imports)) {
      return true;
    }
  }
  return false;
}

// As in `kernel = triton.jit(function)`.
NameSet PassedToJit(const Tokens& tokens, const PythonImports& imports) {
  NameSet names;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const bool passes_name = tokens.Is(at + 1, "(") && tokens[at + 2].word() && tokens.IsAny(at + 3, {")", ","});
    if (passes_name && EndsJit(tokens, at, imports)) {
      names.emplace(tokens[at + 2].text);
    }
  }
  return names;
}

}  // namespace

bool StartsStatement(const Tokens& tokens, std::size_t at) {
  return tokens[at].starts_line && tokens[at].parent == kNoToken && !tokens.IsAny(at, {")", "]", "}"});
}

std::size_t StatementEnd(const Tokens& tokens, std::size_t at) {
  std::size_t end = tokens.LineEnd(at);
  while (end < tokens.size() && tokens[end].column > tokens[at].column) {
    end = tokens.LineEnd(end);
  }
  return end;
}

PythonImports ImportsOf(const Tokens& tokens) {
  PythonImports imports;
  for (std::size_t at = 0; at < tokens.size(); at = tokens.LineEnd(at)) {
    if (!tokens.IsAny(at, {"import", "from"})) {
      continue;
    }
    const std::size_t end = tokens.Find({at, tokens.LineEnd(at)}, {";"});
    const std::size_t word = tokens.Find({at, end}, {"import"});
    AddImports(tokens, Joined(tokens, {at + 1, word}), {word + 1, end}, imports);
  }
  return imports;
}

std::vector<PythonFunction> FunctionsOf(const Tokens& tokens, const PythonImports& imports) {
  const NameSet passed = PassedToJit(tokens, imports);
  std::vector<PythonFunction> functions;
  std::size_t first = 0;
  for (std::size_t at = 0; at < tokens.size(); at = tokens.LineEnd(at)) {
    if (tokens.Is(at, "def") && tokens[at + 1].word()) {
      const std::size_t end = StatementEnd(tokens, at);
      const std::size_t body = std::min(tokens.Find({at, end}, {":"}) + 1, end);
      const bool jit = HasJitDecorator(tokens, {first, at}, imports) || passed.contains(tokens[at + 1].text);
      functions.push_back({at + 1, {first, end}, {body, end}, jit});
    }
    if (!tokens.Is(at, "@")) {
      first = tokens.LineEnd(at);
    }
  }
  return functions;
}

}  // namespace assay
