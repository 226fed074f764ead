// pytest. A live run loads assay's plugin, which tells all. Without it, as for a stored log, a JUnit report names the
// tests, and the log shows what the report hides: reruns, unexpected passes, an early exit.
#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/runners/pytest_events.h"
#include "tools/assay/runners/pytest_plugin.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/runners/scripts.h"
#include "tools/assay/runners/test_patterns.h"

namespace assay {
namespace {

// The plugin describes these.
constexpr const char* kReportsVariable = "ASSAY_PYTEST_REPORTS";
constexpr const char* kFallbackVariable = "ASSAY_PYTEST_FALLBACK";
constexpr const char* kSelectedVariable = "ASSAY_PYTEST_SELECTED";

// The plugin takes out the option that asks for this report.
constexpr const char* kFallbackReport = "without-plugin.xml";
constexpr const char* kLoadThePlugin = "without assay's plugin; add to PYTHONPATH, and do not replace it";

// What pytest's own lines say. Only a run without the plugin depends on them.
class PytestLog {
 public:
  // Returns whether it is such a line.
  bool Line(std::string_view line) {
    if (summary_.Search(line)) {
      Summary(summary_.Group(1));
    } else if (collected_.Search(line)) {
      Collected(line);
    } else if (line.starts_with("!!!") && line.ends_with("!!!")) {
      found_.Gap(fmt::format("pytest stopped early ({})", Trim(line, "! ")));
    } else if (xpass_.Search(line)) {
      ++named_xpasses_;
      found_.Skip(DottedName(xpass_.Group(1)), "expected to fail, and passed");
    } else {
      Remark(line);
      return false;
    }
    return true;
  }

  void CheckAgainst(const ReportSummary& report, bool has_report, Findings& findings) const {
    findings.Merge(found_);
    if (summaries == 0 || announced_) {
      findings.Gap("the log has no pytest summary");
    }
    AddFailures(report, findings);
    if (Of(totals_, "xpassed") > named_xpasses_) {
      findings.SkipUnnamed("tests that were expected to fail, and passed", "", Of(totals_, "xpassed") - named_xpasses_);
    }
    const bool counts_agree = report.passed == Of(totals_, "passed") + Of(totals_, "xpassed") &&
                              report.skipped >= Of(totals_, "skipped") + Of(totals_, "xfailed");
    if (!has_report) {
      findings.Gap("the run left no report");
    } else if (!counts_agree) {
      findings.Gap(fmt::format("the report and the summary count different tests, and pytest ran {}", kLoadThePlugin));
    }
  }

  std::int64_t summaries = 0;
  bool has_workers = false;

 private:
  using Totals = std::map<std::string, std::int64_t>;

  // Each "N words" in the text, by its words in the singular.
  Totals Counts(std::string_view text) {
    Totals counts;
    for (std::size_t at = 0; count_.Search(text, at); at = count_.End()) {
      std::string_view number = count_.Group(1);
      counts[std::string(count_.Group(2))] += ConsumeNumber(number).value_or(0);
    }
    return counts;
  }

  static std::int64_t Of(const Totals& counts, const std::string& word) {
    return counts.contains(word) ? counts.at(word) : 0;
  }

  void Collected(std::string_view line) {
    if (announced_) {
      found_.Gap("pytest stopped before its summary");
    }
    const Totals counts = Counts(line);
    announced_ = Of(counts, "item") - Of(counts, "deselected") + Of(counts, "skipped");
    has_workers |= Contains(line, "worker");
  }

  void Remark(std::string_view line) {
    has_workers |= line == "bringing up nodes...";
    if (unraisable_.Search(line)) {
      found_.Failure(unraisable_.Group(0));
    }
  }

  void Summary(std::string_view text) {
    const Totals counts = Counts(text);
    std::int64_t results = 0;
    for (const char* word : {"passed", "failed", "skipped", "xfailed", "xpassed", "error"}) {
      results += Of(counts, word);
      totals_[word] += Of(counts, word);
    }
    totals_["rerun"] += Of(counts, "rerun");
    if (announced_ > results) {
      found_.Gap(fmt::format("pytest collected {} and gave {}", Count(*announced_, "test"), Count(results, "result")));
    }
    announced_.reset();
    ++summaries;
  }

  void AddFailures(const ReportSummary& report, Findings& findings) const {
    if (Of(totals_, "rerun") > 0) {
      for (const std::string& test : report.repeated) {
        findings.Fail(test);
      }
      findings.Failure("a test failed and was run again");
    }
    if (const std::int64_t bad = Of(totals_, "failed") + Of(totals_, "error"); bad > 0 && !findings.AnyTestFailed()) {
      findings.Failure(fmt::format("pytest reports {}", Count(bad, "failure")));
    }
  }

  Regex summary_ = PytestSummaryLine();
  Regex collected_{R"(^(?:collecting \.\.\. )?collected \d+ item|^\d+ workers? \[\d+ items?\])"};
  Regex count_{R"((\d+) (item|error|rerun|[a-z]+))"};
  Regex xpass_{R"(^XPASS (\S+::[^ \[]+(?:\[.*?\](?= |$))?))"};
  Regex unraisable_{R"(PytestUnraisableExceptionWarning: Exception .*)"};
  Findings found_;
  Totals totals_;
  std::optional<std::int64_t> announced_;
  std::int64_t named_xpasses_ = 0;
};

class PytestReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Line(std::string_view line) override {
    if (report_line_.Search(line)) {
      reports_named = {LiteralPattern(report_line_.Group(1)).substr(1)};
    } else if (!own_lines_.Line(line) && !own_skip_.Search(line)) {
      log_.Line(line, progress_.Search(line) ? line.substr(progress_.End()) : line);
    }
  }

  void Report(const fs::path& path) override {
    if (path.extension() == ".jsonl") {
      ReadPytestEvents(path, line_rules_, findings, processes_);
    } else {
      junit_reports_.push_back(path);
    }
  }

  void Finish() override {
    processes_.started > 0 ? FinishWithPlugin() : FinishWithoutPlugin();
    log_.CloseInto(findings);
    findings.DropEchoedSkips();
  }

 private:
  bool LeftFallbackReport() const {
    return std::ranges::any_of(junit_reports_, [](const fs::path& path) { return path.filename() == kFallbackReport; });
  }

  void FinishWithPlugin() {
    const bool summary_of_another = processes_.all_capture && own_lines_.summaries > processes_.summaries;
    if (LeftFallbackReport() || summary_of_another) {
      findings.Gap(fmt::format("one of several pytests ran {}", kLoadThePlugin));
    }
  }

  void FinishWithoutPlugin() {
    for (const fs::path& path : junit_reports_) {
      RunReader::Report(path);
    }
    own_lines_.CheckAgainst(report_, reports_ > 0, findings);
    if (own_lines_.has_workers && LeftFallbackReport()) {
      findings.Gap(fmt::format("xdist hides what its workers print, and pytest ran {}", kLoadThePlugin));
    }
  }

  Regex report_line_{R"(^-+ generated xml file: (.+?) -+$)"};
  // What stands before a test's own output under -s.
  Regex progress_{R"(^(?:\S+\.py(?:::[^ \[]+(?:\[.*?\])?)? |collecting \.\.\. )?(?:(?!skip|FAIL|ERR)[.,suxXFER])*)"};
  // How -rs and -v list the skips that the reports hold too.
  Regex own_skip_{R"(^(?:SUB)?SKIPPED\S* (?:.* )?\[\d+\] |^\[gw\d+\] .*SKIPPED|\.py::.*SKIPPED.*\[ *[\d%/]+\]$)"};
  PytestLog own_lines_;
  PytestProcesses processes_;
  std::vector<fs::path> junit_reports_;
};

// As a distribution with entry points, which pytest and tox load if they find it and do not miss otherwise.
void InstallPlugin(const fs::path& folder) {
  for (const char* name : {"assay_pytest.py", "assay_tox.py"}) {
    WriteAtomic(folder / name, Script(name));
  }
  const fs::path metadata = folder / "assay_plugin-1.dist-info";
  WriteAtomic(metadata / "METADATA", "Metadata-Version: 2.1\nName: assay-plugin\nVersion: 1\n");
  WriteAtomic(metadata / "entry_points.txt", "[pytest11]\nassay_pytest = assay_pytest\n[tox]\nassay_tox = assay_tox\n");
}

// Puts the folder first in each value that the text gives to PYTHONPATH.
std::string WithFolderOnPath(std::string_view text, const std::string& folder) {
  Regex assignment(R"re((?<!\w)PYTHONPATH=(?!""|'')(?=[^\s;]))re");
  std::string changed;
  std::size_t at = 0;
  for (; assignment.Search(text, at); at = assignment.End()) {
    changed.append(text.substr(at, assignment.End() - at)).append(folder + ":");
  }
  return changed.append(text.substr(at));
}

void AddToPythonPath(const std::string& folder, Command& command, Env& env) {
  std::string& path = env["PYTHONPATH"];
  path = path.empty() ? folder : folder + ":" + path;
  if (ShellQuote(folder) != folder) {  // It would need other quotes in each place.
    return;
  }
  command.script = WithFolderOnPath(command.script, folder);
  for (std::string& word : command.argv) {
    word = WithFolderOnPath(word, folder);
  }
}

void Steer(Command& command, Env& env, const fs::path& reports) {
  env[kReportsVariable] = reports;
  InstallPlugin(PytestPluginFolder(env));
  AddToPythonPath(PytestPluginFolder(env), command, env);

  std::string& fallback = env[kFallbackVariable];
  fallback += fmt::format(" {} -o junit_logging=all -o junit_log_passing_tests=true -rfEX --capture=tee-sys",
                          ShellQuote("--junitxml=" + (reports / kFallbackReport).string()));
  if (env.contains("PYTEST_DISABLE_PLUGIN_AUTOLOAD") || Regex("(?i)plugin.autoload").Search(command.Text())) {
    fallback += " -p assay_pytest";
  }
  env["PYTEST_ADDOPTS"] += fallback;
}

// Without the plugin, tests are chosen by their function's name, since a name does not say where the file's path ends.
bool Select(const Rules& /*rules*/, const TestFilter& filter, Command& /*command*/, Env& env) {
  NameSet functions;
  for (const std::string& test : filter.tests) {
    const std::string name = test.substr(0, test.find('['));
    functions.insert(name.substr(name.rfind('.') + 1));
  }
  env[kSelectedVariable] = Join(filter.tests, "\n");
  env[kFallbackVariable] = filter.stop_at_failure ? " --maxfail=1" : "";
  if (!functions.empty()) {
    env[kFallbackVariable] += " -k " + ShellQuote(Join({functions.begin(), functions.end()}, " or "));
  }
  return !functions.empty();
}

void Confine(const fs::path& root, bool /*in_use*/, Env& env) {
  if (Stat(root / "conftest.py")) {
    env["PYTEST_ADDOPTS"] = ShellQuote("--confcutdir=" + root.native());
  }
}

}  // namespace

bool LoadsPytestPlugin(const Rules& rules) { return rules.runner == PytestRunner().name; }

fs::path PytestPluginFolder(const Env& env) { return fs::path(Lookup(env, kReportsVariable)) / "plugin"; }

Runner PytestRunner() {
  return {
      .name = "pytest",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<PytestReader>(rules); },
      .steer = Steer,
      .select = Select,
      .confine = Confine,
      .not_measured_exits = {5},
      .test_variable = "ASSAY_PYTEST_TEST",
      .stops_itself = true,
      .tests_check_their_programs = true};
}

}  // namespace assay
