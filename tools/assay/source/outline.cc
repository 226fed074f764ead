#include "tools/assay/source/outline.h"

#include <algorithm>
#include <map>

#include "tools/assay/source/rust.h"

namespace assay {
namespace {

constexpr std::size_t kMaxName = 400;  // Each clause has a copy of its test's id.

// The `#if` or `if` blocks that are open at a point of a file.
class Conditions {
 public:
  void Open(const std::string& condition) {
    if (open_.size() == kMaxNesting) {
      throw Refused(fmt::format("its conditions nest more than {} deep", kMaxNesting));
    }
    open_.push_back(condition);
  }

  void Close() {
    if (!open_.empty()) {
      open_.pop_back();
    }
  }

  // `keyword` is that of a line which may open, continue or close a block.
  void Follow(std::string_view keyword, const std::string& line) {
    if (IsAmong(keyword, {"if", "ifdef", "ifndef"})) {
      Open(line);
    } else if (keyword == "endif") {
      Close();
    } else if (IsAmong(keyword, {"else", "elif", "elseif"}) && !open_.empty()) {
      open_.back() = Cut(line + " of " + open_.back(), 200);
    }
  }

  void AddSkips(const std::string& test, TestFile& file) const {
    for (const std::string& condition : open_) {
      file.skips.push_back({{test, condition, {ReplaceAll(condition, " ", "")}}, true});
    }
  }

 private:
  Strings open_;
};

std::string Dotted(const std::string& scope, std::string_view name) {
  return (scope.empty() ? "" : Cut(scope, kMaxName) + ".") + Cut(name, kMaxName);
}

// C and C++

std::string_view WithoutFrameworkPrefix(std::string_view macro) {
  for (const char* prefix : {"CATCH_", "DOCTEST_", "GTEST_"}) {
    Consume(macro, prefix);
  }
  return macro;
}

bool NamesSuiteAndTest(std::string_view macro) {
  const bool instantiates = macro.starts_with("INSTANTIATE_") && macro.ends_with("_P");
  return instantiates || IsAmong(macro, {"TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TYPED_TEST_P", "RC_GTEST_PROP"});
}

bool NamesTestByString(std::string_view macro) { return Contains(macro, "TEST_CASE") || macro.starts_with("SCENARIO"); }

// Empty when no test is declared here.
std::string NameOfCTest(const Tokens& tokens, std::size_t at) {
  if (!tokens.Is(at + 1, "(")) {
    return "";
  }
  const std::string_view macro = WithoutFrameworkPrefix(tokens[at].text);
  if (NamesSuiteAndTest(macro) && tokens[at + 2].word() && tokens.Is(at + 3, ",") && tokens[at + 4].word()) {
    return fmt::format("{}.{}", tokens[at + 2].text, tokens[at + 4].text);
  }
  std::string name;
  if (NamesTestByString(macro)) {
    const std::vector<Span> arguments = tokens.Arguments(at + 1);
    const auto title = std::ranges::find_if(arguments, [&](Span span) { return tokens[span.first].string(); });
    for (std::size_t part = title == arguments.end() ? kNoToken : title->first; tokens[part].string(); ++part) {
      name += tokens[part].Unquoted();
    }
  }
  return name;
}

// Catch2's tags that hide a test or let it fail.
void AddTagSkips(const Tokens& tokens, Span arguments, const std::string& test, TestFile& file) {
  for (const Span argument : tokens.Items(arguments)) {
    const std::string_view tags = tokens[argument.first].Unquoted();
    for (const char* tag : {"[.", "[!hide]", "[hide]", "[!mayfail]", "[!shouldfail]", "[!benchmark]", "[!throws]"}) {
      if (tags.starts_with('[') && Contains(tags, tag)) {
        file.skips.push_back({{test, std::string(tags), {tag}}});
      }
    }
  }
}

// Returns the place after the test.
std::size_t AddCTest(const Tokens& tokens, std::size_t at, const std::string& name, TestFile& file) {
  const std::size_t body = tokens.Next(at + 1);
  const Span span{at, tokens.Is(body, "{") ? tokens.Next(body) : body};
  if (name.starts_with("DISABLED_") || Contains(name, ".DISABLED_")) {
    file.skips.push_back({{ReplaceAll(name, "DISABLED_", ""), name, {"DISABLED_"}}});
    return span.end;
  }
  AddTagSkips(tokens, tokens.Inside(at + 1), name, file);
  const Span after_names{at + 5, body};  // An instantiation has its values in place of a body.
  file.tests.push_back({name, name, span, tokens.Words(tokens.Is(body, "{") ? tokens.Inside(body) : after_names)});
  return span.end;
}

// Python

// A `def`, a `class`, or another statement that has lines indented under it.
struct Block {
  enum class Kind : std::uint8_t { kFunction, kClass, kOther };
  Kind kind = Kind::kOther;
  std::string name;
  std::size_t first = 0;  // Its first decorator.
  std::size_t header = 0, body = 0, end = 0;
  std::vector<Block> blocks;
};

// Reads the statements from `at` on that are indented by at least `column`. Returns the place after them.
std::size_t ReadBlocks(const Tokens& tokens, std::size_t at, std::size_t column, std::size_t depth, Block& parent) {
  if (depth > kMaxNesting) {
    throw Refused(fmt::format("its blocks nest more than {} deep", kMaxNesting));
  }
  for (std::size_t first = at; at < tokens.size() && tokens[at].column >= column;) {
    if (tokens.Is(at, "@")) {
      at = tokens.LineEnd(at);
      continue;
    }
    Block block{.first = first, .header = at};
    const std::size_t keyword = tokens.Is(at, "async") ? at + 1 : at;
    const std::size_t line_end = tokens.LineEnd(at);
    if (tokens.IsAny(keyword, {"def", "class"})) {
      block.kind = tokens.Is(keyword, "def") ? Block::Kind::kFunction : Block::Kind::kClass;
      block.name = tokens[keyword + 1].text;
    }
    block.body = tokens.Find({at, line_end}, {":"});
    block.end = ReadBlocks(tokens, line_end, tokens[at].column + 1, depth + 1, block);
    first = at = block.end;
    if (!block.name.empty() || !block.blocks.empty()) {
      parent.blocks.push_back(std::move(block));
    }
  }
  return at;
}

bool IsTestFunction(const Tokens& tokens, const Block& block) {
  const Span decorators{block.first, block.header};
  return block.kind == Block::Kind::kFunction && block.name.starts_with("test") &&
         tokens.Find(decorators, {"fixture"}) == decorators.end;
}

bool IsTestClass(const Tokens& tokens, const Block& block) {
  if (block.kind != Block::Kind::kClass) {
    return false;
  }
  const bool inherits_tests = Contains(tokens.Source(tokens.Inside(block.header + 2)), "Test");
  const auto is_test = [&](const Block& inner) { return IsTestFunction(tokens, inner); };
  return inherits_tests || (block.name.starts_with("Test") && std::ranges::any_of(block.blocks, is_test));
}

class PythonOutline {
 public:
  PythonOutline(const Tokens& tokens, TestFile& file) : tokens_(tokens), file_(file) {}

  void AddTestsIn(const Block& parent, const std::string& scope, bool shadowed) {
    std::map<std::string_view, const Block*> last;
    for (const Block& block : parent.blocks) {
      last[block.name] = &block;
    }
    for (const Block& block : parent.blocks) {
      if (block.kind != Block::Kind::kOther) {
        AddDefinition(block, scope, shadowed || last.at(block.name) != &block);
        continue;
      }
      conditions_.Open(tokens_.Shown({block.header, block.body}));
      AddTestsIn(block, scope, shadowed);
      conditions_.Close();
    }
  }

 private:
  void AddDefinition(const Block& block, const std::string& scope, bool shadowed) {
    const std::string id = Dotted(scope, block.name);
    if (IsTestFunction(tokens_, block) || IsTestClass(tokens_, block)) {
      (shadowed ? file_.shadowed : file_.tests)
          .push_back({block.name, id, {block.first, block.end}, tokens_.Words({block.body + 1, block.end})});
      conditions_.AddSkips(id, file_);
    }
    if (block.kind == Block::Kind::kClass) {
      AddTestsIn(block, id, shadowed);
    } else if (block.name == "__init__" && scope.starts_with("Test")) {
      file_.skips.push_back({{scope, "__init__, with which pytest collects no class", {"__init__"}}, true});
    }
  }

  const Tokens& tokens_;
  TestFile& file_;
  Conditions conditions_;
};

// Rust

class RustOutline {
 public:
  RustOutline(const Tokens& tokens, TestFile& file) : tokens_(tokens), file_(file) {}

  void Add(const RustItem& item, const std::string& scope, bool among_tests) {
    if (item.for_tests && !among_tests) {
      test_code_.push_back(item.span);
    }
    among_tests = among_tests || item.for_tests;
    const Strings own = ConditionsOf(item);
    std::ranges::for_each(own, [&](const std::string& condition) { conditions_.Open(condition); });
    const std::string id = item.name.empty() ? scope : Dotted(scope, item.name);
    if (item.is_test || (item.IsModuleInAnotherFile() && (among_tests || item.name == "tests"))) {
      file_.tests.push_back({item.name, id, item.span, tokens_.Words(tokens_.Inside(item.body))});
      conditions_.AddSkips(id, file_);
      AddAttributeSkips(item, id);
    }
    for (const RustItem& inner : item.items) {
      Add(inner, id, among_tests);
    }
    std::ranges::for_each(own, [&](const std::string&) { conditions_.Close(); });
  }

  const std::vector<Span>& test_code() const { return test_code_; }

 private:
  Strings ConditionsOf(const RustItem& item) const {
    Strings conditions;
    for (const Span attribute : item.attributes) {
      if (tokens_.Is(attribute.first, "cfg") && tokens_.Words(attribute) != Strings{"cfg", "test"}) {
        conditions.push_back(tokens_.Shown(attribute));
      }
    }
    return conditions;
  }

  void AddAttributeSkips(const RustItem& item, const std::string& id) {
    for (const Span attribute : item.attributes) {
      Strings words = tokens_.Words(attribute);
      const bool conditional = tokens_.Is(attribute.first, "cfg_attr");
      if (tokens_.IsAny(attribute.first, {"ignore", "should_panic"})) {
        file_.skips.push_back({{id, tokens_.Shown(attribute), {words.front()}}, words.front() != "ignore"});
      } else if (conditional && (Has(words, "ignore") || Has(words, "should_panic"))) {
        words.erase(std::ranges::find(words, "ignore"), words.end());
        file_.skips.push_back({{id, tokens_.Shown(attribute), words}, true});
      }
    }
  }

  const Tokens& tokens_;
  TestFile& file_;
  Conditions conditions_;
  std::vector<Span> test_code_;
};

bool RustdocRuns(std::string_view fence_words) {
  return std::ranges::all_of(Split(fence_words, ','), [](std::string_view word) {
    return IsAmong(Trim(word), {"", "rust", "should_panic", "compile_fail"}) || Contains(word, "edition");
  });
}

// Build files

using Variables = std::map<std::string, std::string, std::less<>>;

std::string Substituted(std::string_view text, const Variables& variables) {
  std::string result;
  for (std::size_t end = 0; (end = text.find('}')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    const std::size_t start = text.substr(0, end).rfind("${");
    const auto known =
        start == std::string_view::npos ? variables.end() : variables.find(text.substr(start + 2, end - start - 2));
    result += known == variables.end() ? text.substr(0, end + 1) : text.substr(0, start);
    result += known == variables.end() ? "" : known->second;
  }
  return Cut(result.append(text), kMaxName);
}

void SetVariable(const Tokens& tokens, Span arguments, Variables& variables) {
  const std::string name(tokens[arguments.first].text);
  if (arguments.size() == 2) {
    variables[name] = Substituted(tokens[arguments.first + 1].Unquoted(), variables);
  } else {
    variables.erase(name);
  }
}

void AddMentions(const Tokens& tokens, TestFile& file) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view call = tokens[tokens[at].parent - 1].text;
    const bool only_builds = call.ends_with("_binary") || call.ends_with("_library") || call.ends_with("executable");
    if ((tokens[at].word() || tokens[at].string()) && !only_builds) {
      file.mentions.emplace_back(tokens[at].Unquoted());
    }
  }
}

// In Meson and Bazel: a string, or an expression that gives one.
DeclaredTest TestNamedBy(const Tokens& tokens, Span name, std::size_t call) {
  const bool literal = name.size() == 1 && tokens[name.first].string();
  const std::string text = literal ? std::string(tokens[name.first].Unquoted()) : tokens.Shown(name);
  return {text, text, {call, tokens.Next(call + 1)}, tokens.Words({name.end, tokens.Next(call + 1)}), !literal};
}

}  // namespace

void OutlineC(const Tokens& tokens, TestFile& file) {
  Conditions conditions;
  std::size_t test_end = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].starts_line && tokens.Is(at, "#")) {
      const std::string line = tokens.Shown({at, tokens.LineEnd(at)});
      conditions.Follow(tokens[at + 1].text, line);
      if (at < test_end && tokens[at + 1].text.starts_with("if") && !file.tests.empty()) {
        file.skips.push_back({{file.tests.back().id, line, {ReplaceAll(line, " ", "")}}, true});
      }
    }
    const std::string name = at < test_end ? "" : Cut(NameOfCTest(tokens, at), kMaxName);
    if (!name.empty()) {
      conditions.AddSkips(name, file);
      test_end = AddCTest(tokens, at, name, file);
    }
  }
}

void OutlinePython(const Tokens& tokens, TestFile& file) {
  Block module;
  ReadBlocks(tokens, 0, 0, 0, module);
  PythonOutline(tokens, file).AddTestsIn(module, "", false);
}

std::vector<Span> OutlineRust(const Tokens& tokens, bool all_tests, TestFile& file) {
  RustOutline outline(tokens, file);
  outline.Add(ReadRustItems(tokens), "", all_tests);
  return all_tests ? std::vector{tokens.All()} : outline.test_code();
}

void AddRustExamples(std::string_view text, TestFile& file) {
  bool in_example = false;
  for (std::string_view line : Split(WithoutBom(text), '\n')) {
    line = Trim(line);
    if (!Consume(line, "///") && !Consume(line, "//!")) {
      continue;
    }
    line = Trim(line);
    if (Consume(line, "```") && !std::exchange(in_example, !in_example) && RustdocRuns(Trim(line, "`"))) {
      file.assertions.push_back({{"", "an example that rustdoc runs", {"```"}}, "```"});
    }
  }
}

void OutlineCMake(const Tokens& tokens, TestFile& file) {
  Conditions conditions;
  Variables variables;
  for (std::size_t at = 0; at < tokens.size(); at = tokens.Next(at)) {
    const std::string command = Join(NameParts(tokens[at].text), "_");
    const Span arguments = tokens.Inside(at + 1);
    const Span call{at, tokens.Next(at + 1)};
    conditions.Follow(command, command + tokens.Shown({at + 1, call.end}));
    if (command == "set" || command == "foreach") {
      SetVariable(tokens, command == "set" ? arguments : Span{arguments.first, arguments.first}, variables);
    } else if (command == "add_subdirectory" && Contains(tokens[arguments.first].text, "test")) {
      conditions.AddSkips("", file);
    } else if (command == "add_test" || command == "gtest_add_tests" || command.ends_with("_discover_tests")) {
      const std::size_t named = arguments.first + (tokens.IsAny(arguments.first, {"NAME", "TARGET"}) ? 1 : 0);
      const std::string name = Substituted(tokens[named].Unquoted(), variables);
      file.tests.push_back({name, name, call, tokens.Words({named + 1, arguments.end}), Contains(name, "${")});
      conditions.AddSkips(name, file);
    }
  }
  AddMentions(tokens, file);
}

void OutlineMeson(const Tokens& tokens, TestFile& file) {
  Conditions conditions;
  for (std::size_t at = 0; at < tokens.size(); at = tokens.LineEnd(at)) {
    conditions.Follow(tokens[at].text, tokens.Shown({at, tokens.LineEnd(at)}));
    const std::vector<Span> arguments = tokens.Arguments(at + 1);
    if (tokens.Is(at, "test") && !arguments.empty()) {
      conditions.AddSkips(file.tests.emplace_back(TestNamedBy(tokens, arguments.front(), at)).id, file);
    } else if (tokens.Is(at, "subdir") && Contains(tokens[at + 2].text, "test")) {
      conditions.AddSkips("", file);
    }
  }
  AddMentions(tokens, file);
}

void OutlineBazel(const Tokens& tokens, TestFile& file) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].text.ends_with("_test") || tokens.Is(at - 1, "def")) {
      continue;
    }
    for (const Span argument : tokens.Arguments(at + 1)) {
      if (tokens.Is(argument.first, "name") && tokens.Is(argument.first + 1, "=")) {
        file.tests.push_back(TestNamedBy(tokens, {argument.first + 2, argument.end}, at));
      }
    }
  }
  AddMentions(tokens, file);
}

}  // namespace assay
