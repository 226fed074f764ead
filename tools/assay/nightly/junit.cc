#include "tools/assay/nightly/junit.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <algorithm>
#include <array>

#include "tools/assay/base/redact.h"
#include "tools/assay/runners/judgement.h"

namespace assay {
namespace {

// XML has no way to write control characters, bytes that are not UTF-8, U+FFFE or U+FFFF.
std::string XmlText(std::string_view text) {
  using nlohmann::json;
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text);
  }
  Strings lines;
  for (const std::string_view line : Split(text, '\n')) {
    lines.push_back(Printable(line));
  }
  std::string clean = json::parse(json(Join(lines, "\n")).dump(-1, ' ', false, json::error_handler_t::replace));
  for (const char* unfit : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    clean = ReplaceAll(clean, unfit, "\xEF\xBF\xBD");
  }
  return clean;
}

std::string Seconds(double seconds) { return fmt::format("{:.3f}", seconds > 0 ? seconds : 0); }

// CI servers publish the file.
std::string Published(std::string_view text) {
  static const Redactor kRedactor(CurrentEnv());
  return XmlText(kRedactor.All(text));
}

// The element that a <testcase> holds.
enum class Mark { kNone, kFailure, kError, kSkipped };

Mark MarkOf(Verdict verdict) {
  if (verdict == Verdict::kPass) {
    return Mark::kNone;
  }
  return verdict == Verdict::kFail ? Mark::kFailure : Mark::kError;
}

// A skip may be why its gate is not measured.
Mark MarkOf(const TestResult& test, const JunitCase& gate) {
  if (test.outcome == TestOutcome::kSkipped) {
    return gate.verdict == Verdict::kNotMeasured ? Mark::kError : Mark::kSkipped;
  }
  return test.outcome == TestOutcome::kFailed ? Mark::kFailure : Mark::kNone;
}

class TextWriter : public pugi::xml_writer {
 public:
  void write(const void* bytes, std::size_t size) override { text.append(static_cast<const char*>(bytes), size); }

  std::string text;
};

void WriteCase(const JunitCase& one, Mark mark, TextWriter& writer) {
  constexpr std::array kElements = {"", "failure", "error", "skipped"};  // In the order of Mark.
  pugi::xml_document document;
  pugi::xml_node test = document.append_child("testcase");
  test.append_attribute("classname") = XmlText(one.group).c_str();
  test.append_attribute("name") = Published(one.name).c_str();
  test.append_attribute("time") = Seconds(one.seconds).c_str();
  if (mark != Mark::kNone) {
    pugi::xml_node problem = test.append_child(kElements.at(static_cast<std::size_t>(mark)));
    if (mark != Mark::kSkipped) {
      const Verdict type = mark == Mark::kFailure ? Verdict::kFail : Verdict::kNotMeasured;
      problem.append_attribute("type") = std::string(Name(type)).c_str();
    }
    problem.append_attribute("message") = Published(one.reason).c_str();
    problem.text() = Published(one.reason + one.detail).c_str();
  }
  constexpr unsigned kDepth = 2;
  test.print(writer, "  ", pugi::format_default, pugi::encoding_utf8, kDepth);
}

}  // namespace

JunitCase CaseOf(const Result& result, const TestRecords& tests) {
  const std::string item = ItemOf(result);
  JunitCase one{item.substr(0, item.find(' ')), item.substr(item.find(' ') + 1), VerdictOf(result)};
  one.tests = tests;
  std::visit([&](const auto& record) { std::tie(one.reason, one.seconds) = std::tie(record.reason, record.seconds); },
             result);
  if (const auto* gate = std::get_if<records::GateResult>(&result)) {
    for (const std::string& test : gate->failed_tests) {
      one.detail += "\nfailed: " + test;
    }
    for (const std::string& test : gate->skipped_tests) {
      one.detail += "\nskipped: " + test;
    }
    if (!gate->log.empty()) {
      one.detail += "\nlog: " + gate->log;
    }
  }
  return one;
}

void JunitTotals::Add(const JunitCase& one, int times) {
  const auto count = [&](Mark mark) {
    cases += times;
    failures += mark == Mark::kFailure ? times : 0;
    errors += mark == Mark::kError ? times : 0;
    skipped += mark == Mark::kSkipped ? times : 0;
  };
  count(MarkOf(one.verdict));
  one.tests.ForEach([&](const TestResult& test) { count(MarkOf(test, one)); });
  seconds += times * one.seconds;
}

std::string JunitHead(const JunitTotals& totals) {
  const std::string counts = fmt::format(R"(name="assay" tests="{}" failures="{}" errors="{}" time="{}")", totals.cases,
                                         totals.failures, totals.errors, Seconds(totals.seconds));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n", counts,
      totals.skipped);
}

std::string CaseXml(const JunitCase& one) {
  TextWriter writer;
  WriteCase(one, MarkOf(one.verdict), writer);
  one.tests.ForEach([&](const TestResult& test) {
    const JunitCase part{.group = one.name, .name = FullName(test), .reason = test.reason, .seconds = test.seconds};
    WriteCase(part, MarkOf(test, one), writer);
  });
  return std::move(writer.text);
}

std::string JunitXml(const std::vector<JunitCase>& cases) {
  JunitTotals totals;
  std::string body;
  for (const JunitCase& one : cases) {
    totals.Add(one);
    body += CaseXml(one);
  }
  return JunitHead(totals) + body + kJunitTail;
}

}  // namespace assay
