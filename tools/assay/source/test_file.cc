#include "tools/assay/source/test_file.h"

#include <algorithm>
#include <array>

#include "tools/assay/base/glob.h"
#include "tools/assay/source/clauses.h"
#include "tools/assay/source/outline.h"

namespace assay {
namespace {

enum class Language : std::uint8_t { kUnknown, kC, kRust, kPython, kCMake, kMeson, kBazel };

std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsNamed(std::string_view path, Names patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) { return MatchName(pattern, FileName(path)); });
}

Language LanguageOf(std::string_view path) {
  if (IsNamed(path,
              {"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.hip", "*.mm", "*.h", "*.hh", "*.hpp", "*.cuh", "*.inc"})) {
    return Language::kC;
  }
  if (IsNamed(path, {"CMakeLists.txt", "*.cmake"})) {
    return Language::kCMake;
  }
  if (IsNamed(path, {"BUILD", "BUILD.bazel", "*.bzl"})) {
    return Language::kBazel;
  }
  if (IsNamed(path, {"meson.build"})) {
    return Language::kMeson;
  }
  if (path.ends_with(".rs")) {
    return Language::kRust;
  }
  return path.ends_with(".py") ? Language::kPython : Language::kUnknown;
}

void ReadC(std::string_view text, bool all_tests, TestFile& file) {
  if (!all_tests && !Contains(text, "TEST") && !Contains(text, "SCENARIO")) {
    return;
  }
  const Tokens tokens(text, Syntax::kC);
  OutlineC(tokens, file);
  std::vector<Span> code;
  std::ranges::transform(file.tests, std::back_inserter(code), &DeclaredTest::span);
  ReadClauses(tokens, all_tests ? std::vector{tokens.All()} : code, file);
}

void ReadPython(std::string_view path, std::string_view text, bool all_tests, TestFile& file) {
  const bool collected = IsNamed(path, {"test_*.py", "*_test.py", "tests.py"});
  if (!collected && !all_tests) {
    return;
  }
  const Tokens tokens(text, Syntax::kPython);
  if (collected) {
    OutlinePython(tokens, file);
  }
  ReadClauses(tokens, {tokens.All()}, file);
}

void ReadRust(std::string_view text, bool all_tests, TestFile& file) {
  const Tokens tokens(text, Syntax::kRust);
  ReadClauses(tokens, OutlineRust(tokens, all_tests, file), file);
  AddRustExamples(text, file);
}

}  // namespace

bool MayHoldTests(std::string_view path) { return LanguageOf(path) != Language::kUnknown; }

TestFile ReadTestFile(std::string_view path, std::string_view text, bool all_tests) {
  TestFile file;
  switch (LanguageOf(path)) {
    case Language::kC:
      ReadC(text, all_tests, file);
      break;
    case Language::kPython:
      ReadPython(path, text, all_tests, file);
      break;
    case Language::kRust:
      ReadRust(text, all_tests, file);
      break;
    case Language::kCMake:
      OutlineCMake(Tokens(text, Syntax::kCMake), file);
      break;
    case Language::kMeson:
      OutlineMeson(Tokens(text, Syntax::kPython), file);
      break;
    case Language::kBazel:
      OutlineBazel(Tokens(text, Syntax::kPython), file);
      break;
    case Language::kUnknown:
      break;
  }
  return file;
}

}  // namespace assay
