#include "tools/assay/runners/output.h"

#include <algorithm>

#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

std::vector<Regex> Compile(const std::optional<Strings>& patterns) {
  std::vector<Regex> compiled;
  for (const std::string& pattern : patterns.value_or(Strings())) {
    compiled.emplace_back(pattern);
  }
  return compiled;
}

bool AnyMatches(std::vector<Regex>& patterns, std::string_view line) {
  return std::ranges::any_of(patterns, [line](Regex& pattern) { return pattern.Search(line); });
}

std::string_view Unindented(std::string_view line) {
  while (line.starts_with(' ') || line.starts_with('\t')) {
    line.remove_prefix(1);
  }
  return line;
}

bool HasAny(std::string_view line, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [line](std::string_view part) { return Contains(line, part); });
}

// Test frameworks print some of these too; Boost.Test's own form is left out.
bool IsCompileError(std::string_view line) {
  if (!HasAny(line, {"rror", "fatal", "*** "})) {
    return false;
  }
  return HasAny(line,
                {": error: ", ": fatal error: ", "ptxas error", "ptxas fatal", "nvcc fatal", "nvlink error",
                 "CMake Error", "*** No rule to make target", "*** missing separator", "error: could not compile"}) &&
         !Contains(line, ": error: in \"");
}

bool IsLoadError(std::string_view line) {
  return Contains(line, "rror") &&
         HasAny(line, {"SyntaxError: ", "IndentationError: ", "ImportError",
                       "ModuleNotFoundError: ", "error while loading shared libraries", "symbol lookup error"});
}

}  // namespace

LineRules::LineRules(const Rules& rules, bool fail_by_default)
    : default_skip_(rules.skip_lines != Strings()),
      default_fail_(fail_by_default && rules.fail_lines != Strings()),
      skip_(Compile(rules.skip_lines)),
      fail_(Compile(rules.fail_lines)) {}

bool LineRules::IsSkip(std::string_view line) {
  std::string_view rest = Unindented(line);
  if (default_skip_ && Consume(rest, "SKIP") && (rest.empty() || !IsWordCharacter(rest.front()))) {
    return true;
  }
  return AnyMatches(skip_, line);
}

bool LineRules::IsFailure(std::string_view line) {
  return (default_fail_ && Unindented(line).starts_with("FAIL")) || AnyMatches(fail_, line);
}

void Output::Line(std::string_view line, std::string_view bare, std::string_view test) {
  const bool prefixed = bare.size() != line.size();
  if (rules_.IsSkip(bare) || (prefixed && rules_.IsSkip(line))) {
    if (test.empty()) {
      test = gtest.current_test();
    }
    const std::string said = Cut(Trim(bare), 200);
    findings.Skip(test.empty() ? Findings::Skipped{said} : Findings::Skipped{std::string(test), "", said});
  }
  if (rules_.IsFailure(bare) || (prefixed && rules_.IsFailure(line))) {
    findings.Failure(Trim(bare));
  }
  if (IsCompileError(bare)) {
    findings.compile_error = true;
  }
  if (IsLoadError(bare)) {
    findings.load_error = true;
  }
  gtest.Line(bare);
}

void Output::Text(std::string_view text) {
  LineSplitter lines([this](std::string_view line) { Line(line); });
  lines.Add(text);
  lines.Finish();
}

void Output::CloseInto(Findings& into, const std::string& test) {
  gtest.Finish();
  if (gtest.unnamed_skips) {
    findings.Skip({"GoogleTest tests that the log does not name", "", "skipped or disabled"});
  }
  into.Absorb(test, findings);
}

std::string_view WithoutTestNumber(std::string_view line) {
  std::string_view rest = line;
  return ConsumeNumber(rest) && Consume(rest, ": ") ? rest : line;
}

}  // namespace assay
