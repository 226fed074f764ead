#include "tools/assay/cli/complete.h"

#include <algorithm>
#include <cctype>

#include "tools/assay/runners/runner.h"
#include "tools/assay/tree/workspace.h"

namespace assay {
namespace {

Completion Suggesting(const Strings& words) {
  Completion completion;
  for (const std::string& word : words) {
    completion.suggestions.push_back({.word = word});
  }
  return completion;
}

// Outside a project, or with a mistake in its config, there are none. The command itself will say why.
Config ConfigIfAny() {
  try {
    return Workspace::Open().config();
  } catch (const std::runtime_error&) {
    return Config();
  }
}

Strings LaneNamesHere() {
  const Config config = ConfigIfAny();
  Strings names;
  for (const Lane& lane : config.lanes) {
    names.push_back(lane.name);
  }
  return names;
}

Strings Pieces(std::string_view text, char separator) {
  const std::vector<std::string_view> pieces = Split(text, separator);
  return {pieces.begin(), pieces.end()};
}

// A placeholder in lower case is the list of its values.
Completion CompleteValue(const std::string& placeholder) {
  if (placeholder == "GATE") {
    return Suggesting(ConfigIfAny().GateNames());
  }
  if (placeholder == "LANE") {
    return Suggesting(LaneNamesHere());
  }
  if (placeholder == "RUNNER") {
    return Suggesting(Pieces(ReplaceAll(ReplaceAll(RunnerNames(), " or ", ", "), ", ", "|"), '|'));
  }
  if (placeholder == "REV") {
    return Suggesting(Pieces(Capture({.argv = {"git", "for-each-ref", "--format=%(refname:short)"}}).out, '\n'));
  }
  if (std::islower(static_cast<unsigned char>(placeholder.front())) != 0) {
    return Suggesting(Pieces(placeholder, '|'));
  }
  return {.files = true};
}

Completion CompleteFlag(const CommandSyntax& command) {
  Completion completion;
  for (const OptionSyntax& option : command.options) {
    for (const std::string& flag : option.flags) {
      completion.suggestions.push_back({flag, option.help});
    }
  }
  return completion;
}

const OptionSyntax* FlagWithValue(const CommandSyntax& command, std::string_view word) {
  const auto found = std::ranges::find_if(command.options, [&](const auto& option) { return Has(option.flags, word); });
  return found == command.options.end() || found->placeholder.empty() ? nullptr : &*found;
}

// The option whose value comes after `typed`, if any can.
const OptionSyntax* ExpectedOption(const CommandSyntax& command, const Strings& typed) {
  const OptionSyntax* awaiting = nullptr;
  int positionals = 0;
  for (const std::string& word : typed) {
    positionals += awaiting == nullptr && !word.starts_with('-') ? 1 : 0;
    awaiting = awaiting == nullptr ? FlagWithValue(command, word) : nullptr;
  }
  if (awaiting != nullptr) {
    return awaiting;
  }
  for (const OptionSyntax& option : command.options) {
    if (option.flags.empty() && (option.repeated || positionals-- == 0)) {
      return &option;
    }
  }
  return nullptr;
}

Completion CompleteArgument(const CommandSyntax& command, const Strings& typed, const std::string& partial) {
  if (Has(typed, "--")) {
    return {.files = true};
  }
  const std::string flag = partial.substr(0, partial.find('='));
  if (const OptionSyntax* option = FlagWithValue(command, flag); option != nullptr && flag != partial) {
    Completion completion = CompleteValue(option->placeholder);
    for (Suggestion& suggestion : completion.suggestions) {
      suggestion.word.insert(0, flag + "=");
    }
    return completion;
  }
  const OptionSyntax* expected = partial.starts_with('-') ? nullptr : ExpectedOption(command, typed);
  return expected == nullptr ? CompleteFlag(command) : CompleteValue(expected->placeholder);
}

Completion CompleteAfter(const Strings& typed, const std::string& partial) {
  const std::vector<CommandSyntax> commands = ProgramSyntax();
  const auto name = std::ranges::find_if(typed, [](const std::string& word) { return !word.starts_with('-'); });
  if (name != typed.end()) {
    const auto command = std::ranges::find(commands, *name, &CommandSyntax::name);
    return command == commands.end() ? Completion() : CompleteArgument(*command, {name + 1, typed.end()}, partial);
  }
  if (partial.starts_with('-')) {
    return CompleteFlag(commands.front());
  }
  Completion completion;
  for (const CommandSyntax& command : commands) {
    if (!command.name.empty()) {
      completion.suggestions.push_back({command.name, command.summary});
    }
  }
  return completion;
}

}  // namespace

Completion CompleteWords(Strings words) {
  // bash makes three words of --flag=value.
  const std::string partial = words.back() == "=" ? "" : words.back();
  words.pop_back();
  std::erase(words, "=");
  Completion completion = CompleteAfter(words, partial);
  std::erase_if(completion.suggestions, [&](const Suggestion& one) { return !one.word.starts_with(partial); });
  return completion;
}

}  // namespace assay
