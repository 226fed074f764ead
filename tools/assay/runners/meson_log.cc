#include "tools/assay/runners/meson_log.h"

#include <nlohmann/json.hpp>

#include <fstream>

#include "tools/assay/base/command.h"

namespace assay {
namespace {

// The output is in the report too, and may be large.
bool IsWanted(int depth, nlohmann::json::parse_event_t event, const nlohmann::json& value) {
  const bool is_field = depth == 1 && event == nlohmann::json::parse_event_t::key;
  return !is_field || value == "name" || value == "result" || value == "command";
}

}  // namespace

std::map<std::string, MesonTest> ReadMesonLogBeside(const fs::path& report) {
  std::map<std::string, MesonTest> tests;
  if (!report.native().ends_with(".junit.xml")) {
    return tests;
  }
  std::ifstream log(fs::path(report).replace_extension().replace_extension(".json"));
  for (std::string line; std::getline(log, line);) {
    try {
      const nlohmann::json test = nlohmann::json::parse(line, IsWanted);
      const std::string result = test.at("result");
      const bool failed = Has({"FAIL", "ERROR", "TIMEOUT", "INTERRUPT", "UNEXPECTEDPASS"}, result);
      const std::string command = Command{.argv = test.at("command").get<Strings>()}.Text();
      MesonTest& known = tests.try_emplace(test.at("name").get<std::string>(), MesonTest{command}).first->second;
      if (known.command != command) {
        known.command.clear();  // Two tests have this name.
      }
      if (failed) {
        known.failure = result;
      }
    } catch (const nlohmann::json::exception&) {
      return {};  // It is another program's file.
    }
  }
  return tests;
}

}  // namespace assay
