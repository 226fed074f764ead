#include "tools/assay/nightly/junit.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <sstream>

#include "tools/assay/base/redact.h"

namespace assay {
namespace {

// XML has no way to write control characters, bytes that are not UTF-8, U+FFFE or U+FFFF.
std::string XmlText(std::string_view text) {
  using nlohmann::json;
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

}  // namespace

JunitCase CaseOf(const Result& result) {
  const std::string item = ItemOf(result);
  JunitCase one{item.substr(0, item.find(' ')), item.substr(item.find(' ') + 1), VerdictOf(result)};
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

void JunitTotals::Add(const JunitCase& one) {
  ++cases[one.verdict];
  seconds += one.seconds;
}

void JunitTotals::Remove(const JunitCase& one) {
  --cases[one.verdict];
  seconds -= one.seconds;
}

std::string JunitHead(JunitTotals totals) {
  const std::int64_t failures = totals.cases[Verdict::kFail];
  const std::int64_t errors = totals.cases[Verdict::kNotMeasured];
  const std::string counts =
      fmt::format(R"(name="assay" tests="{}" failures="{}" errors="{}" time="{}")",
                  totals.cases[Verdict::kPass] + failures + errors, failures, errors, Seconds(totals.seconds));
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"0\">\n",
                     counts);
}

std::string CaseXml(const JunitCase& one) {
  pugi::xml_document document;
  pugi::xml_node test = document.append_child("testcase");
  test.append_attribute("classname") = one.group.c_str();
  test.append_attribute("name") = Published(one.name).c_str();
  test.append_attribute("time") = Seconds(one.seconds).c_str();
  if (one.verdict != Verdict::kPass) {
    pugi::xml_node problem = test.append_child(one.verdict == Verdict::kFail ? "failure" : "error");
    problem.append_attribute("type") = std::string(Name(one.verdict)).c_str();
    problem.append_attribute("message") = Published(one.reason).c_str();
    problem.text() = Published(one.reason + one.detail).c_str();
  }
  constexpr unsigned kDepth = 2;
  std::ostringstream text;
  test.print(text, "  ", pugi::format_default, pugi::encoding_utf8, kDepth);
  return text.str();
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
