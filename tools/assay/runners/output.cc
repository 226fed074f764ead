#include "tools/assay/runners/output.h"

#include <algorithm>

#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

constexpr std::size_t kMostBytesOfALine = 200, kMostBytesOfCommands = 16 * kMiB;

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

void Output::Line(std::string_view line, std::string_view bare, std::string_view test) {
  running_ = test.empty() ? std::string_view(gtest.current_test()) : test;
  ReadEndOfChild(bare);
  last_lines_.at(lines_++ % last_lines_.size()) = bare.substr(0, kMostBytesOfALine);
  const bool is_frameworks = ReadCommand(bare) || ReadByFrameworks(bare);
  const bool failed = ReadOwnFailure(line, bare);
  const bool skipped = ReadOwnSkip(line, bare);
  if (is_frameworks) {
    return;
  }
  const std::optional<ToolReport> report = rules_.ToolReportIn(bare);
  const bool is_failure = report && report->kind == ToolReport::Kind::kFailure;
  if (report && (is_failure || !skipped)) {
    ReadReport(bare, *report);
  } else if (!skipped && rules_.IsUsualSkip(bare)) {
    PrintedSkip(bare, bare);
  }
  if (!failed && rules_.IsUsualFailure(bare)) {
    findings.Failure(Trim(bare));
  }
  ReadBuildErrors(bare);
}

// Python's multiprocessing prints the child's name, and then its traceback. The parent goes on.
void Output::ReadEndOfChild(std::string_view line) {
  if (lines_ == 0 || line != "Traceback (most recent call last):") {
    return;
  }
  const std::string& before = last_lines_.at((lines_ - 1) % last_lines_.size());
  if (before.ends_with(':') && (before.starts_with("Process ") || Contains(before, "Process-"))) {
    PrintedSkip(before, "an exception ended a child process");
  }
}

// `ctest -V` and Meson show each test's command along with its output.
bool Output::ReadCommand(std::string_view line) {
  const bool is_mesons = Contains(line, "MALLOC_PERTURB_=") && Consume(line, ">>> ");
  if (!is_mesons && !Consume(line, "Test command: ")) {
    return false;
  }
  if (findings.command.size() < kMostBytesOfCommands) {
    findings.command += "\n" + (is_mesons ? std::string(line) : Command{.argv = CtestWords(line)}.Text());
  }
  return true;
}

// Each reads every line, since one may run inside another.
bool Output::ReadByFrameworks(std::string_view line) {
  const std::array owners = {gtest.Line(line), catch2.Line(line), doctest.Line(line), ggml_.Line(line)};
  return std::ranges::count(owners, true) > 0;
}

bool Output::ReadOwnFailure(std::string_view line, std::string_view bare) {
  std::optional<std::string_view> test = rules_.OwnFailure(bare);
  if (!test && bare.size() != line.size()) {
    test = rules_.OwnFailure(line);
  }
  if (test) {
    test->empty() ? findings.Failure(Trim(bare)) : findings.Fail(*test, bare);
  }
  return test.has_value();
}

bool Output::ReadOwnSkip(std::string_view line, std::string_view bare) {
  std::optional<std::string_view> test = rules_.OwnSkip(bare);
  if (!test && bare.size() != line.size()) {
    test = rules_.OwnSkip(line);
  }
  if (test) {
    test->empty() ? PrintedSkip(bare, bare) : findings.Skip(*test, bare);
  }
  return test.has_value();
}

void Output::ReadReport(std::string_view line, const ToolReport& report) {
  switch (report.kind) {
    case ToolReport::Kind::kFailure:
      return ToolFailure(line, report.tool);
    case ToolReport::Kind::kZeroTests:
      return PrintedSkip(line, kZeroTestsRan);
    case ToolReport::Kind::kStrayException:
      return PrintedSkip(line, "an exception ended a function of atexit");
    case ToolReport::Kind::kEmptyPart:
      empty_part_ = line.substr(0, line.find(';'));
      return;
    case ToolReport::Kind::kFullPart:
      has_full_part_ = true;
      return;
    case ToolReport::Kind::kSkips:
    case ToolReport::Kind::kSkipsOfAnyKind:
      has_full_part_ = true;
      return running_.empty() ? CountedSkips(line, report) : PrintedSkip(line, line);
  }
}

void Output::CountedSkips(std::string_view line, const ToolReport& report) {
  const bool may_be_printed = report.kind == ToolReport::Kind::kSkipsOfAnyKind;
  const std::int64_t printed = may_be_printed ? std::min(uncounted_prints_, report.count) : 0;
  uncounted_prints_ -= printed;
  findings.CountSkips(report.tool, line, report.count - printed);
}

void Output::ToolFailure(std::string_view line, std::string_view tool) {
  findings.Failure(fmt::format("{} reports: {}", tool, Trim(line)));
  if (!running_.empty()) {
    findings.Fail(running_, line);
  }
}

void Output::PrintedSkip(std::string_view line, std::string_view reason) {
  ++uncounted_prints_;
  running_.empty() ? findings.SkipUnnamed(line, reason) : findings.SkipPrinted(running_, line, reason);
}

void Output::ReadBuildErrors(std::string_view line) {
  findings.compile_error = findings.compile_error || IsCompileError(line);
  findings.load_error = findings.load_error || IsLoadError(line);
}

void Output::Text(std::string_view text) {
  LineSplitter lines([this](std::string_view line) { Line(line); });
  lines.Add(text);
  lines.Finish();
}

void Output::End() {
  EndFrameworks();
  if (!is_echo) {
    is_gates_log ? rules_.programs.CheckLog(*this) : rules_.programs.CheckTest(*this);
  }
}

void Output::EndFrameworks() {
  const std::string unfinished = gtest.current_test();
  gtest.Finish();
  if (!unfinished.empty()) {
    findings.Unfinished(unfinished, LastLines());
  }
  catch2.Finish();
  doctest.Finish();
  ggml_.Finish();
  if (!empty_part_.empty() && !has_full_part_) {
    findings.SkipUnnamed(empty_part_, kZeroTestsRan);
  }
}

void Output::CloseInto(Findings& into) {
  End();
  gtest.AddUnnamed();
  into.Overhear(findings);
}

void Output::CloseInto(Findings& into, const TestId& test) {
  const auto known = into.tests().find(test);
  gave_up = known != into.tests().end() && known->second.skipped_by_framework;
  End();
  gtest.AddUnnamed();
  into.AbsorbInto(test, findings);
  if (into.HasFailed(test)) {
    into.Fail(test, LastLines());
  }
}

std::string Output::LastLines() const {
  Strings lines;
  for (std::size_t line = lines_ - std::min(lines_, last_lines_.size()); line < lines_; ++line) {
    lines.push_back(last_lines_.at(line % last_lines_.size()));
  }
  return Join(lines, "\n");
}

std::string_view WithoutTestNumber(std::string_view line) {
  std::string_view rest = line;
  return ConsumeNumber(rest) && Consume(rest, ": ") ? rest : line;
}

Strings CtestWords(std::string_view shown) {
  constexpr std::string_view kBetween = "\" \"";
  const std::size_t first = std::min(shown.find(" \""), shown.size());
  Strings words = {ReplaceAll(std::string(Trim(shown.substr(0, first), "\"")), "\\ ", " ")};
  for (std::string_view rest = shown.substr(first); Consume(rest, " \"");) {
    const std::size_t end = std::min({rest.find(kBetween), rest.rfind('"'), rest.size()});
    words.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return words;
}

}  // namespace assay
