// Programs of Catch2 2 or 3, one or several to a command.
#include <algorithm>

#include "tools/assay/runners/calls.h"
#include "tools/assay/runners/xml_log.h"

namespace assay {
namespace {

// A program holds the framework's banner, or its names if the framework is in a library.
std::vector<ShellCall> Calls(const Command& command, const Env& env) {
  return CallsOfPrograms(command, env, {" is a Catch", "_ZN5Catch"});
}

// Catch2 refuses an option that is given twice.
void Steer(Command& command, Env& env, const fs::path& /*reports*/) {
  std::vector<ShellCall> calls = Calls(command, env);
  std::ranges::reverse(calls);
  for (const ShellCall& call : calls) {
    if (call.is_piped || HasCatch2Option(call.words, 'r', "reporter") || HasCatch2Option(call.words, 'o', "out")) {
      continue;
    }
    Strings arguments = {"--reporter", "xml"};
    if (!HasCatch2Option(call.words, 'd', "durations")) {
      arguments.insert(arguments.end(), {"--durations", "yes"});
    }
    AddArguments(command, call, arguments);
  }
}

std::string AnyOf(const Strings& tests) {
  Strings quoted;
  for (std::string test : tests) {
    for (const std::string special : {"\\", ",", "\"", "[", "]"}) {
      test = ReplaceAll(std::move(test), special, "\\" + special);
    }
    quoted.push_back('"' + test + '"');
  }
  return Join(quoted, ",");
}

// Of several programs, those without the tests would count as runs of zero tests.
bool Select(const Rules& /*rules*/, const TestFilter& filter, Command& command, Env& env) {
  if (!IsOneCall(command)) {
    return false;
  }
  for (const ShellCall& call : Calls(command, env)) {
    if (!filter.tests.empty()) {
      command.Append({AnyOf(filter.tests)});
    }
    if (filter.stop_at_failure && !HasCatch2Option(call.words, 'a', "abort") &&
        !HasCatch2Option(call.words, 'x', "abortx")) {
      command.Append({"--abort"});
    }
  }
  return !filter.tests.empty();
}

}  // namespace

Runner Catch2Runner() {
  constexpr int kNoTestsRan = 2, kAllTestsSkipped = 4;
  return {.name = "catch2",
          .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> {
            return std::make_unique<XmlLogReader>(rules, "Catch2");
          },
          .steer = Steer,
          .select = Select,
          .not_measured_exits = {kNoTestsRan, kAllTestsSkipped}};
}

}  // namespace assay
