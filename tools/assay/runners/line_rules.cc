#include "tools/assay/runners/line_rules.h"

namespace assay {
namespace {

std::vector<Regex> Compile(const std::optional<Strings>& patterns) {
  std::vector<Regex> compiled;
  for (const std::string& pattern : patterns.value_or(Strings())) {
    compiled.emplace_back(pattern);
  }
  return compiled;
}

// A pattern that names the test goes before one that only matches.
std::optional<std::string_view> TestNamedBy(std::vector<Regex>& patterns, std::string_view line) {
  std::optional<std::string_view> test;
  for (Regex& pattern : patterns) {
    if (test.value_or("").empty() && pattern.Search(line)) {
      test = Trim(pattern.Named("test"));
    }
  }
  return test;
}

}  // namespace

LineRules::LineRules(const Rules& rules, bool fail_by_default)
    : usual_skips_(rules.skip_lines != Strings()),
      usual_failures_(rules.fail_lines != Strings()),
      fail_by_default_(fail_by_default),
      skip_(Compile(rules.skip_lines)),
      fail_(Compile(rules.fail_lines)) {}

std::optional<std::string_view> LineRules::OwnSkip(std::string_view line) { return TestNamedBy(skip_, line); }

std::optional<std::string_view> LineRules::OwnFailure(std::string_view line) { return TestNamedBy(fail_, line); }

bool LineRules::IsUsualSkip(std::string_view line) { return usual_skips_ && printed_skips_.Match(line); }

bool LineRules::IsUsualFailure(std::string_view line) const {
  return usual_failures_ && fail_by_default_ && Trim(line).starts_with("FAIL");
}

std::optional<ToolReport> LineRules::ToolReportIn(std::string_view line) {
  const std::optional<ToolReport> report = tool_reports_.Find(line);
  if (!report) {
    return report;
  }
  switch (report->kind) {
    case ToolReport::Kind::kFailure:
      return usual_failures_ ? report : std::nullopt;
    case ToolReport::Kind::kSkips:
    case ToolReport::Kind::kSkipsOfAnyKind:
      return usual_skips_ ? *report : ToolReport{ToolReport::Kind::kFullPart, report->tool};
    default:
      return report;
  }
}

}  // namespace assay
