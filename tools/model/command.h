// A subcommand of assay-model, described without the argument parser, which only main.cc includes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace model {

struct Option {
  // "FILE" is positional and required. A bool is a flag, and a vector may be repeated.
  const char* name;
  std::variant<bool*, std::string*, std::uint64_t*, std::vector<std::string>*> target;
  const char* help;
  bool required = false;
};

inline std::vector<Option> Joined(const std::vector<std::vector<Option>>& groups) {
  std::vector<Option> all;
  for (const std::vector<Option>& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

struct Command {
  const char* name;
  const char* summary;
  const char* example;
  std::vector<Option> options;  // They point into state that `run` keeps alive.
  std::function<int()> run;     // Returns the exit code.
};

Command InspectCommand();
Command TokenizeCommand();
Command PlanCommand();
Command LogitsCommand();
Command GenerateCommand();
Command ParityCommand();
Command CheckCommand();
Command CalibrateCommand();

}  // namespace model
