#include "tools/assay/runners/junit_report.h"

#include <pugixml.hpp>

#include "tools/assay/runners/lines.h"
#include "tools/assay/runners/meson_log.h"

namespace assay {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  for (const std::string_view one : words) {
    if (word == one) {
      return true;
    }
  }
  return false;
}

// Catch2 and doctest count assertions where the others count tests. doctest gives a test's file as its class.
bool CountsAssertions(pugi::xml_node suite) {
  const pugi::xml_node test = suite.child("testcase");
  const std::string extension = fs::path(test.attribute("classname").value()).extension();
  const bool is_like_doctests = std::string_view(test.attribute("status").value()) == "run" &&
                                IsOneOf(extension, {".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp"});
  const bool is_catch2s = std::string_view(suite.attribute("hostname").value()) == "tbd";
  return is_catch2s || is_like_doctests || suite.attribute("doctest_version");
}

// doctest writes a failed WARN as a failure, though the test passes.
bool IsWarning(pugi::xml_node node) {
  return std::string_view(node.attribute("type").value()).starts_with("WARN") &&
         CountsAssertions(node.parent().parent());
}

bool IsTolerated(pugi::xml_node test) {
  return std::string_view(test.child("skipped").attribute("message").value()) == "TEST_CASE tagged with !mayfail";
}

bool IsFailure(pugi::xml_node node) {
  return !IsWarning(node) &&
         IsOneOf(node.name(), {"failure", "error", "flakyFailure", "flakyError", "rerunFailure", "rerunError"});
}

bool HasStatus(pugi::xml_node test, std::initializer_list<std::string_view> statuses) {
  return IsOneOf(test.attribute("status").value(), statuses);
}

bool WasStarted(pugi::xml_node test) { return !HasStatus(test, {"notrun", "disabled"}); }

bool HasFailed(pugi::xml_node test) {
  return (test.find_child(IsFailure) && !IsTolerated(test)) || HasStatus(test, {"fail", "failed"});
}

bool WasSkipped(pugi::xml_node test) {
  return test.child("skipped") || !WasStarted(test) || HasStatus(test, {"skipped"}) ||
         IsOneOf(test.attribute("result").value(), {"skipped", "suppressed"});
}

double SecondsOf(pugi::xml_node test) { return test.attribute("time").as_double(); }

// GoogleTest puts the place of a skip before its message, and Catch2 after it.
std::string WithoutPlace(std::string_view message) {
  message = Trim(message);
  if (Consume(message, "SKIPPED\n")) {
    return std::string(message.substr(0, message.rfind("at ")));
  }
  const std::size_t end = std::min(message.find('\n'), message.size());
  const std::string_view first = message.substr(0, end);
  const bool is_place = EndsLocated(first, "") && Contains(first, ":") && !Contains(first, ": ");
  return std::string(is_place ? message.substr(end) : message);
}

std::string WhySkipped(pugi::xml_node test) {
  const pugi::xml_node skip = test.child("skipped");
  if (!skip) {
    return "disabled";
  }
  const std::string_view message = skip.attribute("message").value();
  if (IsTolerated(test)) {
    return std::string(kExpectedToFail);
  }
  if (std::string_view(skip.attribute("type").value()) == "pytest.xfail") {
    return fmt::format("{}: {}", kExpectedToFail, message);
  }
  const bool is_ctests_rule = message.starts_with("SKIP_RETURN_CODE=") || message == "SKIP_REGULAR_EXPRESSION_MATCHED";
  return is_ctests_rule ? "" : WithoutPlace(message.empty() ? skip.text().get() : message);
}

// XML cannot hold the characters that terminal escapes are made of, so CTest and pytest spell them out.
std::string WithControls(std::string text) {
  for (const char control : {'\x1b', '\a'}) {
    text = ReplaceAll(std::move(text), fmt::format("[NON-XML-CHAR-0x{:X}]", +control), {&control, 1});
    text = ReplaceAll(std::move(text), fmt::format("#x{:02X}", +control), {&control, 1});
  }
  return text;
}

class Walker : public pugi::xml_tree_walker {
 public:
  Walker(const fs::path& path, LineRules& rules, Findings& findings, ReportSummary& summary)
      : rules_(rules), findings_(findings), summary_(summary), meson_(ReadMesonLogBeside(path)) {}

  bool for_each(pugi::xml_node& node) override {
    const std::string_view name = node.name();
    if (name == "testcase") {
      Case(node);
    }
    if (name == "testsuite" || name == "testsuites") {
      Suite(node);
    }
    return true;
  }

  void Finish() {
    if (counts_failures_ && !saw_failure_) {
      findings_.Failure("the report counts failures that it does not list");
    }
    if (counts_skips_ && summary_.skipped == 0) {
      findings_.Gap("the report counts skipped tests that it does not list");
    }
  }

 private:
  void Suite(pugi::xml_node suite) {
    const auto counts = [&](const char* what) { return suite.attribute(what).as_llong() > 0; };
    counts_failures_ = counts_failures_ || counts("failures") || counts("errors");
    counts_skips_ = counts_skips_ || counts("skipped") || counts("disabled");
    if (CountsAssertions(suite)) {
      const auto cases = suite.children("testcase");
      summary_.declared += std::distance(cases.begin(), cases.end());
    } else if (!suite.child("testsuite")) {
      summary_.declared += suite.attribute("tests").as_uint();
    }
    for (const pugi::xml_node child : suite.children()) {
      if (IsFailure(child)) {
        findings_.Failure(fmt::format("the suite {} failed", suite.attribute("name").value()));
      }
    }
    Printed(suite, "");
  }

  void Case(pugi::xml_node test) {
    const std::string own = test.attribute("name").value();
    const std::string group = test.attribute("classname").value();
    const std::string name = group.empty() || group == own ? own : group + "." + own;
    ++summary_.cases;
    if (WasStarted(test) && !own.empty() && !summary_.ran.insert(name).second) {
      summary_.repeated.insert(name);
    }

    saw_failure_ = saw_failure_ || test.find_child(IsWarning) || IsTolerated(test);  // The suite may count these.
    if (HasFailed(test)) {
      Failed(test, name);
    } else if (const std::string failure = OfMeson(test).failure; !failure.empty()) {
      findings_.Fail(name, "Meson reports " + failure, SecondsOf(test));
    } else if (WasSkipped(test)) {
      ++summary_.skipped;
      findings_.Skip(name, WhySkipped(test), SecondsOf(test));
    } else if (own.empty()) {
      findings_.Gap("the report holds a test that did not finish");
    } else {
      ++summary_.passed;
      findings_.Pass(name, SecondsOf(test));
    }
    Printed(test, name);
    if (const std::string command = OfMeson(test).command; !command.empty() && !test.child("system-out")) {
      Output silence(rules_);  // That a program printed nothing may show that it stopped early.
      silence.findings.command = command;
      silence.CloseInto(findings_, name);
    }
  }

  void Failed(pugi::xml_node test, const std::string& name) {
    saw_failure_ = true;
    const pugi::xml_node failure = test.find_child(IsFailure);
    const std::string_view message = failure.attribute("message").value();
    if (message == "collection failure") {
      findings_.load_error = true;
      findings_.Failure(fmt::format("pytest could not collect {}", name));
    } else if (message.starts_with("failed on setup") && Contains(failure.text().get(), "available fixtures:")) {
      findings_.load_error = true;
      findings_.Failure(fmt::format("pytest found no fixture for {}", name));
    } else if (std::string_view(test.attribute("name").value()).empty()) {
      findings_.Failure(fmt::format("a failure outside any test ({})", message));
    } else {
      const std::string text = WithControls(failure.text().get());
      findings_.Fail(name, text.empty() ? message : text, SecondsOf(test));
    }
  }

  MesonTest OfMeson(pugi::xml_node test) const {
    const auto found = meson_.find(test.attribute("name").value());
    return found == meson_.end() ? MesonTest() : found->second;
  }

  void Printed(pugi::xml_node owner, const std::string& test) {
    for (const pugi::xml_node stream : owner.children()) {
      if (!IsOneOf(stream.name(), {"system-out", "system-err"})) {
        continue;
      }
      std::string text;
      for (const pugi::xml_node piece : stream.children()) {
        text += piece.value();
      }
      if (Contains(text, "test output was removed since it exceeds the threshold")) {
        summary_.cut.insert(test);
        if (!Contains(text, "[  FAILED  ]")) {
          continue;  // Half a log would be misread; a failure in it still counts.
        }
      }
      Output output(rules_);
      if (std::string_view(stream.name()) == "system-out") {
        output.findings.command = OfMeson(owner).command;
      }
      output.Text(WithControls(std::move(text)));
      test.empty() ? output.CloseInto(findings_) : output.CloseInto(findings_, test);
    }
  }

  LineRules& rules_;
  Findings& findings_;
  ReportSummary& summary_;
  std::map<std::string, MesonTest> meson_;
  bool counts_failures_ = false, counts_skips_ = false, saw_failure_ = false;
};

}  // namespace

void ReadJunitReport(const fs::path& path, LineRules& rules, Findings& findings, ReportSummary& summary) {
  const std::string name = path.filename();
  if (static_cast<std::size_t>(Stat(path).value_or(FileStat()).size) > kMaxReportBytes) {
    findings.Gap(fmt::format("the report {} is larger than the limit of {} MiB", name, kMaxReportBytes / kMiB));
    return;
  }
  std::string bytes = ReadFile(path, kMaxReportBytes);
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer_inplace(bytes.data(), bytes.size()); !parsed) {
    findings.Gap(
        fmt::format("the report {} is not whole XML: {} at byte {}", name, parsed.description(), parsed.offset));
    return;
  }
  Walker walker(path, rules, findings, summary);
  document.traverse(walker);
  walker.Finish();
}

}  // namespace assay
