#include "tools/assay/runners/tool_reports.h"

#include <array>
#include <bit>
#include <limits>

namespace assay {
namespace {

using enum ToolReport::Kind;

struct Row {
  ToolReport::Kind kind;
  std::string_view tool;
  std::string_view clue;  // Every line that matches holds this text.
  const char* pattern;    // Its first group, if it has one, is the number of skips.
};

constexpr std::array kRows = std::to_array<Row>({
    {kFailure, "a sanitizer", "Sanitizer: ",
     R"((?:^\s*|==\d+== ?)(?:ERROR|FATAL|WARNING|SUMMARY): \w+Sanitizer: (?!memory layout is incompatible))"},
    {kFailure, "UBSan",
     ": runtime error: ", R"((?::\d+:\d+|\.(?:c|cc|cpp|cxx|cu|h|hpp):\d+|<unknown>|\+0x[0-9a-f]+\)): runtime error: )"},
    {kFailure, "compute-sanitizer", "========= ",
     R"((?<!=)={9} (?:(?:ERROR|RACECHECK|LEAK) SUMMARY: [1-9]|(?:Invalid|Uninitialized) __|Barrier error |)"
     R"((?:Error|ERROR|Warning|WARN): (?:Race reported|.*hazard detected)))"},
    {kZeroTests, "compute-sanitizer", "========= ",
     R"((?<!=)={9} Error: (?:Target application terminated before first instrumented|No attachable process))"},
    // With -q, valgrind prints the errors and no summary.
    {kFailure, "valgrind", "== ",
     R"(==\d[\d:. ]*== +(?:(?:ERROR SUMMARY|definitely lost): [1-9]|Invalid (?:read|write|free)|Mismatched free|)"
     R"(Conditional jump or move depends|Use of uninitialised|Syscall param \S+ (?:points to|contains) un|)"
     R"(Source and destination overlap|Possible data race|Conflicting (?:load|store)|)"
     R"([\d,]+ (?:\(.*\) )?bytes in [\d,]+ blocks are definitely lost))"},
    {kFailure, "a thread", "Exception in thread ",
     R"(Exception in thread (?:"|.{1,200}:$)|PytestUnhandledThreadExceptionWarning: Exception in thread )"},
    {kStrayException, "Python", "in atexit", R"(ignored in atexit callback| in atexit\._run_exitfuncs:$)"},

    {kZeroTests, "a summary", "0/0", R"((?i)(?<![\w./])0/0 (?:\w+ ){0,2}passed|\bpassed:? +0/0(?![\w./]))"},
    {kZeroTests, "a summary", "0 ",
     R"((?i)^\W*(?:(?:ran|executed|passed) 0 (?:of 0 )?(?:tests|test cases)\b|0 passed[,;] 0 failed|)"
     R"(0 (?:(?:out )?of 0 )?(?:tests|test cases) (?:passed|ran|run|executed|0 failures)\b))"},
    {kZeroTests, "a summary", "tests ",
     R"(^\W*[Nn]o (?:suitable )?tests (?:ran|were (?:found|run|executed)|defined|to run)\b)"},
    {kZeroTests, "Python", "' was never awaited", R"(RuntimeWarning: coroutine '(?:\w+\.)*test\w*' was never)"},
    {kZeroTests, "nextest", "] 0 tests run", R"(^ *Summary \[)"},
    {kZeroTests, "TAP", "1..0", R"(^1\.\.0\b)"},
    {kZeroTests, "Surefire", "Tests run: 0,", R"(Tests run: 0, .*Skipped: 0$)"},
    {kZeroTests, "Google Benchmark", "Failed to match any benchmarks", "^Failed"},

    {kSkips, "nextest", "Summary [", R"(^ *Summary \[.* ([1-9]\d*) skipped)"},
    {kSkips, "cargo", "test result: ", R"(^test result: .* ([1-9]\d*) ignored;)"},
    {kEmptyPart, "cargo", "test result: ", R"(^test result: ok\. 0 passed; 0 failed; 0 ignored; 0 measured)"},
    {kFullPart, "cargo", "test result: ", "^test result: "},
    {kSkips, "pytest", "skipped", R"(^(?:=+ )?(?:\d+ \w+, )*([1-9]\d*) skipped(?:, \d+ [\w ]+)* in \d+\.\d+s)"},
    {kSkips, "pytest's list", "SKIPPED", R"(^SKIPPED(?: \[(\d+)\] .*|(?: \(.*\))?(?: +\[ *\d+%\])?)$)"},
    {kSkips, "unittest", "OK (", R"(^OK \((?:skipped|expected failures)=(\d+))"},
    {kSkips, "TAP", "ok ", R"(^ *(?:not )?ok .*# *(?i:skip)\b)"},
    {kSkips, "Go", "--- SKIP: ", R"(^ *--- SKIP: )"},
    {kSkips, "a list of tests", "SKIP",
     R"((?:: |\.\.\. )SKIP(?:PED)?\b(?![:=]? *\d)|\S +(?!\[  SKIPPED \])\[ *SKIP(?:PED)? *\])"},
    {kSkipsOfAnyKind, "a summary", "kipped",
     R"((?i)(?|\d (?:tests? )?passed\b.* ([1-9]\d*) (?:tests? )?skipped\b|)"
     R"(^(?:.*\b(?:passed|tests run):.*\b|\W*)skipped:? +([1-9]\d*)(?: tests?\b.*)?$))"},
    {kSkipsOfAnyKind, "Automake", "# SKIP: ", R"(^# SKIP: +([1-9]\d*)$)"},
});

using RowSet = std::uint32_t;
static_assert(kRows.size() <= std::numeric_limits<RowSet>::digits);
constexpr std::size_t kPairs = 4096;

constexpr std::size_t PairAt(std::string_view text, std::size_t at) {
  return (static_cast<unsigned char>(text[at]) * std::size_t{64} + static_cast<unsigned char>(text[at + 1])) % kPairs;
}

// The rows by the first two characters of their clues.
constexpr std::array<RowSet, kPairs> kRowsByPair = [] {
  std::array<RowSet, kPairs> rows{};
  for (std::size_t place = 0; place < kRows.size(); ++place) {
    rows[PairAt(kRows[place].clue, 0)] |= RowSet{1} << place;
  }
  return rows;
}();

// One pass over a line rules out most rows.
RowSet RowsThatMayMatch(std::string_view line) {
  RowSet rows = 0;
  for (std::size_t at = 0; at + 1 < line.size(); ++at) {
    rows |= kRowsByPair[PairAt(line, at)];
  }
  return rows;
}

// No summary is longer, and some of their patterns are slow on a long line.
constexpr std::size_t kMostBytesOfASummary = 1000;

}  // namespace

ToolReports::ToolReports() : compiled_(kRows.size()) {}

std::optional<ToolReport> ToolReports::Find(std::string_view line) {
  for (RowSet rows = RowsThatMayMatch(line); rows != 0; rows &= rows - 1) {
    const int place = std::countr_zero(rows);
    const Row& row = kRows[place];
    const bool is_too_long = row.kind != kFailure && line.size() > kMostBytesOfASummary;
    if (is_too_long || !Contains(line, row.clue)) {
      continue;
    }
    std::optional<Regex>& pattern = compiled_[place];
    if (!pattern) {
      pattern.emplace(row.pattern);
    }
    if (pattern->Search(line)) {
      std::string_view count = pattern->Group(1);
      return ToolReport{row.kind, row.tool, ConsumeNumber(count).value_or(1)};
    }
  }
  return std::nullopt;
}

}  // namespace assay
