// A script. Each line that matches its pass_line is one passed test, which a group named `test` names.
#include "tools/assay/runners/calls.h"
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class PlainReader : public RunReader {
 public:
  explicit PlainReader(const Rules& rules) : RunReader(rules, true), pattern_(rules.pass_line), pass_(pattern_) {}

  void Line(std::string_view line) override {
    RunReader::Line(line);
    const bool matches = !pattern_.empty() && (pass_.Search(line) || pass_.Search(WithoutTestNumber(line)));
    if (!matches || SaysZeroTests(line)) {
      return;
    }
    matched_ = true;
    if (const std::string_view test = Trim(pass_.Named("test")); test.empty()) {
      ++findings.unnamed_passes;
    } else {
      findings.Pass(test);
    }
  }

  void Finish() override {
    log_.CloseInto(findings);
    if (pattern_.empty()) {
      findings.Gap("a plain gate needs a pass_line, since an exit code does not show that it ran");
    }
    if (!matched_) {
      findings.Gap(fmt::format("no line matches the pass_line '{}'", pattern_));
    }
  }

 private:
  bool SaysZeroTests(std::string_view line) {
    const std::optional<ToolReport> report = line_rules_.ToolReportIn(WithoutTestNumber(line));
    return report && report->kind == ToolReport::Kind::kZeroTests;
  }

  std::string pattern_;
  Regex pass_;
  bool matched_ = false;
};

// `select` is split into words first, so a name is never read by a shell.
void AppendWith(const std::string& select, std::string_view placeholder, std::string_view value, Command& command) {
  for (const ShellCall& call : SplitCalls(select)) {
    for (const std::string& word : call.words) {
      command.Append({ReplaceAll(word, placeholder, value)});
    }
  }
}

bool Select(const Rules& rules, const TestFilter& filter, Command& command, Env& /*env*/) {
  if (filter.tests.empty()) {
    return false;
  }
  if (Contains(rules.select, "{tests}")) {
    AppendWith(rules.select, "{tests}", Join(filter.tests, ","), command);
    return true;
  }
  if (!Contains(rules.select, "{test}")) {
    return false;
  }
  for (const std::string& test : filter.tests) {
    AppendWith(rules.select, "{test}", test, command);
  }
  return true;
}

}  // namespace

Runner PlainRunner() {
  return {
      .name = "plain",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<PlainReader>(rules); },
      .select = Select,
      .has_report = false,
      .reads_pass_line = true};
}

}  // namespace assay
