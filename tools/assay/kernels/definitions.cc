#include "tools/assay/kernels/definitions.h"

#include <algorithm>

#include "tools/assay/kernels/c_tokens.h"

namespace assay {
namespace {

class Reader {
 public:
  explicit Reader(std::string_view text) : tokens_(text, Syntax::kC), lines_(text) {}

  std::vector<Definition> Read() {
    std::size_t declared_to = 0;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (StartsDirective(tokens_, at)) {
        const Span line{at, NextLine(tokens_, at)};
        ReadDirective(line);
        at = line.end - 1;
      } else if (at >= declared_to) {
        declared_to = ReadDeclaration(at);
      }
    }
    return std::move(definitions_);
  }

 private:
  void ReadDirective(Span line) {
    const std::string_view word = tokens_[line.first + 1].text;
    if (word == "define" || word == "undef") {
      Add(line, {tokens_[line.first + 2].text}).is_macro = true;
    } else if (word.starts_with("if") && conditions_.size() < kMaxNesting) {
      conditions_.push_back({line});
    } else if (word.starts_with("el") && !conditions_.empty()) {
      conditions_.back().push_back(line);
    } else if (word == "endif" && !conditions_.empty()) {
      conditions_.pop_back();
    }
  }

  // Returns the place after it. What a namespace holds is read as if it stood outside.
  std::size_t ReadDeclaration(std::size_t first) {
    std::size_t end = first;
    while (end < tokens_.size() && !tokens_.IsAny(end, {";", "{", "}"}) && !EndsMacroCall({first, end})) {
      end = StartsDirective(tokens_, end) ? NextLine(tokens_, end) : tokens_.Next(end);
    }
    const Span head{first, end};
    const bool opens_scope = tokens_.Is(end, "{") && (tokens_[end - 1].string() || Has(head, "namespace"));
    if (opens_scope || head.size() == 0) {
      return end + 1;
    }
    Span whole{first, tokens_.Is(end, "{") ? tokens_.Next(end) : end};
    if (tokens_.Is(end, "{") && Has(head, "typedef")) {
      whole.end = tokens_.Find({whole.end, tokens_.size()}, {";"});
    }
    Add(whole, NamesOf(whole, Has(head, "enum")));
    return whole.end;
  }

  // As in `MAKE_KERNEL(float)`, with no semicolon, before another such line.
  bool EndsMacroCall(Span span) const {
    const bool is_call = tokens_.Is(span.first + 1, "(") && span.end == tokens_.Next(span.first + 1);
    return is_call && tokens_[span.end].starts_line && !IsAttribute(tokens_[span.first].text);
  }

  bool Has(Span span, std::string_view word) const { return tokens_.Find(span, {word}) < span.end; }

  std::size_t AfterTemplateHead(Span span) const {
    std::size_t at = span.first;
    if (!tokens_.Is(at, "template") || !tokens_.Is(at + 1, "<")) {
      return at;
    }
    at += 2;
    for (int depth = 1; depth > 0 && at < span.end; at = tokens_.Next(at)) {
      depth += static_cast<int>(tokens_.Is(at, "<")) - static_cast<int>(tokens_.Is(at, ">"));
    }
    return at < span.end ? at : span.first;
  }

  std::vector<std::string_view> NamesOf(Span span, bool is_enum) const {
    std::vector<std::string_view> names;
    for (std::size_t at = AfterTemplateHead(span); at < span.end; at = is_enum ? at + 1 : tokens_.Next(at)) {
      const std::string_view word = tokens_[at].text;
      const bool is_declarator = tokens_.IsAny(at + 1, {"(", "=", "[", ";", "{", "}", ":", ",", "<", "final"});
      const bool is_type = IsAmong(word, {"int", "float", "bool", "char", "double", "const", "enum", "struct"});
      if (tokens_[at].word() && (is_declarator || word == kEveryKernelUses) && !IsAttribute(word) && !is_type) {
        names.push_back(word);
      }
    }
    return names;
  }

  Definition& Add(Span span, std::vector<std::string_view> names) {
    Definition definition{.names = std::move(names), .line = lines_.LineOf(tokens_[span.first])};
    std::vector<Span> spans = {span};
    for (const std::vector<Span>& branches : conditions_) {
      spans.insert(spans.end(), branches.begin(), branches.end());
    }
    std::string text;
    for (const Span part : spans) {
      for (std::size_t at = part.first; at < part.end; ++at) {
        text.append(tokens_[at].text).push_back(' ');
        if (tokens_[at].word()) {
          definition.words.insert(tokens_[at].text);
        }
      }
    }
    definition.has_kernel = definition.words.contains("__global__") && Has(span, "{");
    std::erase(text, '\r');
    definition.sha256 = Sha256(text);
    return definitions_.emplace_back(std::move(definition));
  }

  const Tokens tokens_;
  LineCounter lines_;
  std::vector<std::vector<Span>> conditions_;  // Each open `#if`, with its `#elif` and `#else` lines so far.
  std::vector<Definition> definitions_;
};

}  // namespace

std::vector<Definition> DefinitionsOf(std::string_view text) {
  try {
    return Reader(text).Read();
  } catch (const Refused&) {
    return {};
  }
}

}  // namespace assay
