#include "tools/assay/runners/pytest_events.h"

#include <nlohmann/json.hpp>

#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

constexpr std::size_t kMostEventBytes = 1024 * kMiB;

struct Event {
  std::string kind, test, subtest, text;
  double seconds = 0;
};

std::optional<Event> Parse(std::string_view line) {
  try {
    const nlohmann::json json = nlohmann::json::parse(line);
    return Event{json.at("event"), json.at("test"), json.at("subtest"), json.at("text"), json.at("seconds")};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

class EventReader {
 public:
  EventReader(LineRules& rules, Findings& findings, PytestProcesses& processes)
      : rules_(rules), findings_(findings), processes_(processes) {}

  void Line(std::string_view line) {
    const std::optional<Event> event = Parse(line);
    if (!event) {
      findings_.Gap("a report of assay's pytest plugin is damaged");
    } else if (event->test.empty()) {
      OfProcess(*event);
    } else if (!event->subtest.empty()) {
      OfSubtest(*event);
    } else {
      OfTest(*event);
    }
  }

  void Finish() {
    for (const auto& [test, progress] : running_) {
      if (!findings_.HasFailed(test)) {
        findings_.Unfinished(test);
      }
    }
    if (!ended_) {
      findings_.Gap("a pytest stopped before its summary");
    }
  }

 private:
  // Of a test whose setup, call and teardown are not all over.
  struct Running {
    double seconds = 0;
    bool passed = false, passed_a_subtest = false;
    std::optional<std::string> skip_of_a_subtest;
  };

  void OfProcess(const Event& event) {
    if (event.kind == "began") {
      ++processes_.started;
      processes_.all_capture &= event.text == "fd";
    } else if (event.kind == "summed_up" || event.kind == "ended") {
      processes_.summaries += event.kind == "summed_up" ? 1 : 0;
      ended_ = true;
    } else if (event.kind == "printed") {
      Printed(event);
    } else if (event.kind == "gap" || event.kind == "skipped") {
      findings_.Gap(event.text);
    } else {
      findings_.Failure("pytest failed outside any test: " + event.text);
    }
  }

  void OfSubtest(const Event& event) {
    Running& test = running_[event.test];
    if (event.kind == "passed") {
      test.passed_a_subtest = true;
    } else if (event.kind == "skipped") {
      test.skip_of_a_subtest = event.text;
      findings_.Skip({fmt::format("{} ({})", event.test, event.subtest), event.test}, event.text, event.seconds);
    } else {
      findings_.Fail(event.test, fmt::format("({}) {}", event.subtest, event.text));
    }
  }

  void OfTest(const Event& event) {
    if (const auto test = running_.find(event.test); test != running_.end()) {
      test->second.seconds += event.seconds;
    }
    if (event.kind == "started") {
      findings_.started = true;
      running_.try_emplace(event.test);
    } else if (event.kind == "passed") {
      running_[event.test].passed = true;
    } else if (event.kind == "finished") {
      Finished(event.test);
    } else if (event.kind == "printed") {
      Printed(event);
    } else if (event.kind != "timed") {
      NotPassed(event);
    }
  }

  void NotPassed(const Event& event) {
    if (event.kind == "skipped") {
      findings_.Skip(event.test, event.text, event.seconds);
    } else if (event.kind == "failed") {
      findings_.Fail(event.test, event.text, event.seconds);
    } else {
      const char* what = event.kind == "no_fixture" ? "found no fixture for" : "could not collect";
      findings_.load_error = true;
      findings_.Failure(fmt::format("pytest {} {}", what, event.test));
    }
  }

  void Finished(const std::string& name) {
    const Running test = running_[name];
    running_.erase(name);
    if (test.skip_of_a_subtest && !test.passed_a_subtest) {
      findings_.Skip(name, *test.skip_of_a_subtest, test.seconds);
    } else if (test.passed) {
      findings_.Pass(name, test.seconds);
    }
  }

  void Printed(const Event& event) {
    Output output(rules_);
    LineSplitter lines([&](std::string_view line) {
      processes_.summaries += summary_.Search(line) ? 1 : 0;
      output.Line(line);
    });
    lines.Add(event.text);
    lines.Finish();
    event.test.empty() ? output.CloseInto(findings_) : output.CloseInto(findings_, event.test);
  }

  LineRules& rules_;
  Findings& findings_;
  PytestProcesses& processes_;
  Regex summary_ = PytestSummaryLine();
  std::map<std::string, Running> running_;
  bool ended_ = false;
};

}  // namespace

void ReadPytestEvents(const fs::path& path, LineRules& rules, Findings& findings, PytestProcesses& processes) {
  EventReader reader(rules, findings, processes);
  std::string line;
  ReadPieces(path, [&](std::string_view piece) {
    for (std::size_t end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      reader.Line(line.append(piece.substr(0, end)));
      line.clear();
      piece.remove_prefix(end + 1);
    }
    if (line.append(piece).size() > kMostEventBytes) {
      throw NotMeasured("a test printed more than the limit of 1,024 MiB");
    }
  });
  reader.Finish();
}

Regex PytestSummaryLine() {
  return Regex(R"(^(?:=+ )?((?:\d[\d/]* [a-z]|no tests )[\w ,/()]*) in \d+\.\d+s(?: \([\w:, ]+\))?(?: =+)?$)");
}

}  // namespace assay
