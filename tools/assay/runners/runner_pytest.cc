// pytest. The report names the tests; the log shows what the report hides: reruns, unexpected passes, an early exit.
#include "tools/assay/base/glob.h"
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class PytestReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Line(std::string_view line) override {
    if (summary_.Search(line)) {
      Summary(summary_.Group(1));
    } else if (collected_.Search(line)) {
      if (announced_) {
        findings.Gap("pytest stopped before its summary");
      }
      const std::map<std::string, std::int64_t> counts = Counts(line);
      announced_ = Of(counts, "item") - Of(counts, "deselected") + Of(counts, "skipped");
    } else if (report_line_.Search(line)) {
      reports_named = {LiteralPattern(report_line_.Group(1)).substr(1)};
    } else if (line.starts_with("!!!") && line.ends_with("!!!")) {
      findings.Gap(fmt::format("pytest stopped early ({})", Trim(line, "! ")));
    } else if (xpass_.Search(line)) {
      ++named_xpasses_;
      findings.Skip({DottedName(xpass_.Group(1)), "", "expected to fail, and passed"});
    } else {
      log_.Line(line, progress_.Search(line) ? line.substr(progress_.End()) : line);
    }
  }

  void Finish() override {
    log_.CloseInto(findings);
    if (totals_.empty() || announced_) {
      findings.Gap("the log has no pytest summary");
    }
    if (Of(totals_, "rerun") > 0) {
      for (const std::string& test : report_.repeated) {
        findings.Fail(test);
      }
      findings.Failure("a test failed and was run again");
    }
    if (const std::int64_t bad = Of(totals_, "failed") + Of(totals_, "error"); bad > 0 && findings.failed.empty()) {
      findings.Failure(fmt::format("pytest reports {}", Count(bad, "failure")));
    }
    if (Of(totals_, "xpassed") > named_xpasses_) {
      findings.Skip({"tests that were expected to fail, and passed"});
    }
    if (reports_ == 0) {
      findings.Gap("the run left no report");
    } else if (report_.passed != Of(totals_, "passed") + Of(totals_, "xpassed") ||
               report_.skipped < Of(totals_, "skipped") + Of(totals_, "xfailed")) {
      findings.Gap("the report and the summary count different tests; a gate runs pytest once");
    }
  }

 private:
  // Each "N words" in the text, by its words in the singular.
  std::map<std::string, std::int64_t> Counts(std::string_view text) {
    std::map<std::string, std::int64_t> counts;
    for (std::size_t at = 0; count_.Search(text, at); at = count_.End()) {
      std::string_view number = count_.Group(1);
      counts[std::string(count_.Group(2))] += ConsumeNumber(number).value_or(0);
    }
    return counts;
  }

  static std::int64_t Of(const std::map<std::string, std::int64_t>& counts, const std::string& word) {
    return counts.contains(word) ? counts.at(word) : 0;
  }

  void Summary(std::string_view text) {
    const std::map<std::string, std::int64_t> counts = Counts(text);
    std::int64_t results = 0;
    for (const char* word : {"passed", "failed", "skipped", "xfailed", "xpassed", "error"}) {
      results += Of(counts, word);
      totals_[word] += Of(counts, word);
    }
    totals_["rerun"] += Of(counts, "rerun");
    if (announced_ > results) {
      findings.Gap(
          fmt::format("pytest collected {} and gave {}", Count(*announced_, "test"), Count(results, "result")));
    }
    announced_.reset();
  }

  Regex summary_{R"(^(?:=+ )?((?:\d[\d/]* [a-z]|no tests )[\w ,/()]*) in \d+\.\d+s(?: \([\w:, ]+\))?(?: =+)?$)"};
  Regex collected_{R"(^(?:collecting \.\.\. )?collected \d+ item|^\d+ workers? \[\d+ items?\])"};
  Regex count_{R"((\d+) (item|error|rerun|[a-z]+))"};
  Regex report_line_{R"(^-+ generated xml file: (.+?) -+$)"};
  Regex xpass_{R"(^XPASS (\S+::[^ \[]+(?:\[.*?\](?= |$))?))"};
  Regex progress_{R"(^(?:\S+\.py(?:::\S+)? )?[.sxXFER]*)"};  // What stands before a test's own output under -s.
  std::map<std::string, std::int64_t> totals_;
  std::optional<std::int64_t> announced_;
  std::int64_t named_xpasses_ = 0;
};

void Steer(Env& env, const fs::path& reports) {
  std::string& options = env["PYTEST_ADDOPTS"];
  options += fmt::format(" {} -o junit_logging=all -o junit_log_passing_tests=true -rfEX",
                         ShellQuote("--junitxml=" + (reports / "pytest.xml").string()));
}

// A report's names do not say where the file's path ends, so tests are chosen by their function's name.
bool Select(const TestFilter& filter, Command& /*command*/, Env& env) {
  NameSet functions;
  for (const std::string& test : filter.tests) {
    const std::string name = test.substr(0, test.find('['));
    functions.insert(name.substr(name.rfind('.') + 1));
  }
  if (functions.empty()) {
    return false;
  }
  env["PYTEST_ADDOPTS"] += " -k " + ShellQuote(Join({functions.begin(), functions.end()}, " or "));
  return true;
}

void Confine(const fs::path& root, bool /*in_use*/, Env& env) {
  if (Stat(root / "conftest.py")) {
    env["PYTEST_ADDOPTS"] = ShellQuote("--confcutdir=" + root.native());
  }
}

}  // namespace

std::string DottedName(std::string_view id) {
  if (!Contains(id, ".py::")) {
    return std::string(id);
  }
  const std::size_t parameters = std::min(id.find('['), id.size());
  std::string name(id.substr(0, parameters));
  for (const char* separator : {".py::", "::", "/"}) {
    name = ReplaceAll(std::move(name), separator, ".");
  }
  return name.append(id.substr(parameters));
}

Runner PytestRunner() {
  return {
      .name = "pytest",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<PytestReader>(rules); },
      .steer = Steer,
      .select = Select,
      .confine = Confine,
      .not_measured_exits = {5}};
}

}  // namespace assay
