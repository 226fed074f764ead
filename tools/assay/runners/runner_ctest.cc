// CTest. Its report is JUnit XML or LastTest.log; a live run uses the log, in which no test's output is cut short.
#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/runners/discovered_cases.h"
#include "tools/assay/runners/lines.h"
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class CtestReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Line(std::string_view line) override {
    std::string_view rest = line;
    if (const auto number = ConsumeNumber(rest); number && rest.starts_with(':') && running_.contains(*number)) {
      Running& test = running_.at(*number);  // ctest -V
      if (!test.output) {
        test.output = std::make_unique<Output>(line_rules_);
        test.output->is_echo = true;
      }
      test.output->Line(line, WithoutTestNumber(line));
    } else if (Consume(rest = line, "Test project ")) {
      EndRun();
      open_ = true;
      for (const char* name : {"LastTest.log", "LastTest_*.log"}) {
        const std::string pattern = LiteralPattern(rest).substr(1) + "/Testing/Temporary/" + name;
        if (!Has(reports_named, pattern) && reports_named.size() < 1000) {
          reports_named.push_back(pattern);
          folders_.emplace(rest);
        }
      }
    } else if (start_.Search(line)) {
      open_ = true;
      if (running_.size() < 4096) {
        running_[Number(start_.Group(1))].name = start_.Group(2);
      }
    } else if (result_.Search(line)) {
      Result();
    } else if (summary_.Search(line) || line == "No tests were found!!!") {
      Summary(line);
    } else {
      log_.Line(line);
    }
  }

  void Report(const fs::path& path) override {
    std::optional<LineSplitter> lines;
    struct IsXml {};
    try {
      ReadPieces(path, [&](std::string_view piece) {
        if (!lines && !WithoutBom(piece).starts_with("Start testing:")) {
          throw IsXml();
        }
        if (!lines) {
          lines.emplace([this](std::string_view line) { LastTestLine(line); });
        }
        lines->Add(piece);
      });
    } catch (const IsXml&) {
      return RunReader::Report(path);
    }
    ++reports_;
    if (lines) {
      lines->Finish();
    }
    if (section_.output) {
      findings.Gap(fmt::format("LastTest.log ends inside the output of {}", section_.name));
    }
    last_log_.discovered.SkipTheRest(last_log_.tests == last_log_.all_tests, line_rules_.programs, findings);
    section_ = {};
    last_log_ = {};
  }

  void Finish() override {
    EndRun();
    log_.CloseInto(findings);
    if (summaries_ == 0) {
      findings.Gap("the log has no CTest summary");
    }
    RequireReportOf(logged_);
    for (const std::string& folder : line_rules_.programs.is_live() ? folders_ : NameSet()) {
      SkipProgramsWithoutTests(folder, findings);
    }
    for (const std::string& test : report_.cut) {
      if (!shown_whole_.contains(test)) {
        findings.Skip(test, "its output is cut short in the report; judge LastTest.log instead");
      }
    }
    if (sections_ > 0 && sections_ < passes_) {
      findings.Gap("LastTest.log lacks the output of some tests; run ctest once for each build folder in a gate");
    }
  }

 private:
  struct Running {
    std::string name;
    std::unique_ptr<Output> output;
  };

  // Of the LastTest.log that is being read.
  struct LastLog {
    std::int64_t tests = 0, all_tests = 0;
    Strings command;
    std::string folder;
    bool before_rule = false;
    DiscoveredCases discovered;
  };

  static std::int64_t Number(std::string_view text) { return ConsumeNumber(text).value_or(0); }

  // Of "Passed    0.25".
  static double SecondsOf(std::string_view status) {
    return std::strtod(std::string(status.substr(status.rfind(' ') + 1)).c_str(), nullptr);
  }

  void Result() {
    const std::string_view status = result_.Group(4);
    Running test{std::string(result_.Group(3))};
    if (auto started = running_.extract(Number(result_.Group(2)))) {
      test = std::move(started.mapped());
    }
    if (!result_.Group(1).empty()) {
      announced_ = Number(result_.Group(1));
    }
    if (numbers_.size() < Findings::kMostTests) {
      numbers_.insert(Number(result_.Group(2)));
    }
    if (status.starts_with("Passed")) {
      ++passes_;
      findings.Pass(test.name, SecondsOf(status));
    } else if (status.starts_with("***Skipped") || status.starts_with("***Not Run (Disabled)")) {
      findings.Skip(test.name, Contains(status, "Disabled") ? "disabled" : "");
    } else if (status.starts_with("***Not Run")) {
      findings.load_error = true;
      findings.Failure(fmt::format("CTest could not start {}", test.name));
    } else {
      findings.Fail(test.name, "", SecondsOf(status));
    }
    if (logged_.size() >= Findings::kMostTests) {
      return;
    }
    logged_.insert(test.name);
    if (test.output) {
      test.output->CloseInto(findings, test.name);
      shown_whole_.insert(test.name);
    }
  }

  void Summary(std::string_view line) {
    ++summaries_;
    open_ = false;
    if (line.starts_with("No tests")) {
      findings.Gap("CTest found zero tests");
    } else if (Number(summary_.Group(1)) > 0 && !findings.AnyTestFailed() && findings.failures.empty()) {
      findings.Failure(line);
    }
    if (const auto results = std::ssize(numbers_); results < announced_) {
      findings.Gap(fmt::format("CTest announced {} and gave {}", Count(announced_, "test"), Count(results, "result")));
    }
    EndRun();
  }

  void EndRun() {
    for (auto& [number, test] : running_) {
      findings.Unfinished(test.name);
      if (test.output) {
        test.output->CloseInto(findings, test.name);
      }
    }
    if (std::exchange(open_, false)) {
      findings.Gap("CTest stopped before its summary");
    }
    running_.clear();
    numbers_.clear();
    announced_ = 0;
  }

  void LastTestLine(std::string_view line) {
    if (section_.output) {
      SectionLine(line);
    } else if (section_start_.Search(line)) {
      last_log_.all_tests = Number(section_start_.Group(1));
      section_.name = section_start_.Group(2);
    } else if (Consume(line, "Command: ")) {
      last_log_.command = CtestWords(line);
    } else if (Consume(line, "Directory: ")) {
      last_log_.folder = line;
    } else if (line == "Output:") {
      section_.output = std::make_unique<Output>(line_rules_);
      section_.output->findings.command = Command{.argv = last_log_.command}.Text();
      section_.output->folder = last_log_.folder;
      last_log_.before_rule = true;
    }
  }

  // The end is two lines, so that a test which prints the first cannot hide what follows.
  void SectionLine(std::string_view line) {
    const bool is_rule = std::exchange(last_log_.before_rule, false) && line.starts_with("-----");
    if (std::exchange(at_end_, line == "<end of output>") && line.starts_with("Test time = ")) {
      ++sections_;
      ++last_log_.tests;
      report_.ran.insert(section_.name);
      shown_whole_.insert(section_.name);
      section_.output->CloseInto(findings, section_.name);
      last_log_.discovered.Add(section_.name, std::exchange(last_log_.command, {}), *section_.output);
      section_ = {};
    } else if (!is_rule && !at_end_) {
      section_.output->Line(line);
    }
  }

  Regex start_{R"(^ *Start +(\d+): (.+))"};
  Regex result_{R"((?:^ *\d+/(\d+)|^) +Test +#(\d+): (.+?) \.+ *(Passed .*|[\w ]*\*\*\*.*) sec$)"};
  Regex summary_{R"(^\d+% tests passed(?:, (\d+) tests failed)? out of \d+)"};
  Regex section_start_{R"(^\d+/(\d+) Test: (.+))"};
  std::map<std::int64_t, Running> running_;
  std::set<std::int64_t> numbers_;
  NameSet folders_, logged_, shown_whole_;
  Running section_;
  LastLog last_log_;
  std::int64_t announced_ = 0, summaries_ = 0, passes_ = 0, sections_ = 0;
  bool open_ = false, at_end_ = false;
};

std::string AnyOf(const Strings& tests) {
  Strings escaped;
  for (const std::string& test : tests) {
    std::string& pattern = escaped.emplace_back();
    for (const char c : test) {
      if (!IsWordCharacter(c)) {
        pattern += '\\';
      }
      pattern += c;
    }
  }
  return "^(" + Join(escaped, "|") + ")$";
}

bool Select(const Rules& /*rules*/, const TestFilter& filter, Command& command, Env& env) {
  if (filter.stop_at_failure) {
    env.emplace("GTEST_FAIL_FAST", "1");
  }
  if (!command.IsOneCallOf("ctest")) {
    return false;
  }
  if (filter.stop_at_failure) {
    command.Append({"--stop-on-failure"});
  }
  if (filter.tests.empty()) {
    return false;
  }
  command.Append({"-R", AnyOf(filter.tests)});
  return true;
}

}  // namespace

Runner CtestRunner() {
  return {
      .name = "ctest",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<CtestReader>(rules); },
      .select = Select,
      .uses_build_folder = true,
      .isolates_tests = true,
      .stops_itself = true,
      .selects_parents = true};
}

}  // namespace assay
