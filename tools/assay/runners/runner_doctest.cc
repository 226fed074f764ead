// Programs of doctest, one or several to a command. Options get the prefix "dt-", which every program takes.
#include <algorithm>

#include "tools/assay/runners/calls.h"
#include "tools/assay/runners/xml_log.h"

namespace assay {
namespace {

bool ChoosesItsOutput(const ShellCall& call) {
  return std::ranges::any_of(call.words, [](const std::string& word) {
    return DoctestOption(word, "reporters", "r") || DoctestOption(word, "out", "o");
  });
}

void Steer(Command& command, Env& env, const fs::path& /*reports*/) {
  std::vector<ShellCall> calls = CallsOfPrograms(command, env, DoctestMarks());
  std::ranges::reverse(calls);
  for (const ShellCall& call : calls) {
    if (!call.is_piped && !ChoosesItsOutput(call)) {
      AddArguments(command, call, {"--dt-reporters=xml", "--dt-duration=true", "--dt-no-skipped-summary=false"});
    }
  }
}

// doctest indents the name of a scenario.
std::string AnyOf(const Strings& tests) {
  Strings patterns;
  for (const std::string& test : tests) {
    const std::string indent = test.starts_with("Scenario: ") ? "*" : "";
    patterns.push_back(indent + ReplaceAll(ReplaceAll(test, "\\", "\\\\"), ",", "\\,"));
  }
  return Join(patterns, ",");
}

// It does not stop at a failure: --abort-after would stop at a test that is allowed to fail, too.
bool Select(const Rules& /*rules*/, const TestFilter& filter, Command& command, Env& env) {
  if (filter.tests.empty() || !IsOneCall(command)) {
    return false;
  }
  if (CallsOfPrograms(command, env, DoctestMarks()).size() == 1) {
    command.Append({"--dt-test-case=" + AnyOf(filter.tests)});
  }
  return true;
}

}  // namespace

Runner DoctestRunner() {
  return {.name = "doctest",
          .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> {
            return std::make_unique<XmlLogReader>(rules, "doctest");
          },
          .steer = Steer,
          .select = Select};
}

}  // namespace assay
