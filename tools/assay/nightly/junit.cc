#include "tools/assay/nightly/junit.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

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

void Summarise(pugi::xml_node node, const std::vector<JunitCase>& cases) {
  double seconds = 0;
  for (const JunitCase& one : cases) {
    seconds += one.seconds;
  }
  node.append_attribute("name") = "assay";
  node.append_attribute("tests") = cases.size();
  node.append_attribute("failures") = std::ranges::count(cases, Verdict::kFail, &JunitCase::verdict);
  node.append_attribute("errors") = std::ranges::count(cases, Verdict::kNotMeasured, &JunitCase::verdict);
  node.append_attribute("time") = Seconds(seconds).c_str();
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

std::string JunitXml(const std::vector<JunitCase>& cases) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  pugi::xml_node root = document.append_child("testsuites"), suite = root.append_child("testsuite");
  Summarise(root, cases);
  Summarise(suite, cases);
  suite.append_attribute("skipped") = 0;
  for (const JunitCase& one : cases) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = one.group.c_str();
    test.append_attribute("name") = XmlText(one.name).c_str();
    test.append_attribute("time") = Seconds(one.seconds).c_str();
    if (one.verdict == Verdict::kPass) {
      continue;
    }
    pugi::xml_node problem = test.append_child(one.verdict == Verdict::kFail ? "failure" : "error");
    problem.append_attribute("type") = std::string(Name(one.verdict)).c_str();
    problem.append_attribute("message") = XmlText(one.reason).c_str();
    problem.text() = XmlText(one.reason + one.detail).c_str();
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace assay
