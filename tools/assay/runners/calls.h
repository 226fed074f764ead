// Finds where a gate's command runs a framework's programs, so that they can be given arguments. Catch2 and doctest
// read no variables. An argument must never reach another program, so a call is taken only if the file that it runs has
// the framework in it; whatever is not understood is left as it is, and is judged by what it prints.
#pragma once

#include "tools/assay/base/command.h"

namespace assay {

struct ShellCall {
  Strings words;                // Without their quotes, and without redirections. Variables are left as they are.
  std::size_t end = 0;          // Where its last word ends in the script.
  bool is_piped = false;        // Another program reads its output, and may not pass it on.
  bool is_redirected = false;   // Its output goes to a file.
  bool is_conditional = false;  // It is inside an `if`, or after `||`.
};

// One start of a program.
struct Launch {
  fs::path program, folder;
  Strings arguments;  // With their variables put in.
  bool is_logged = true, is_conditional = false;
};

// The simple commands of a script, up to its first here-document or `case`.
std::vector<ShellCall> SplitCalls(std::string_view script);

// Those that run a program which holds one of these texts, each from the program's word on. They are found through
// `cd`, `for`, variables, and wrappers such as valgrind. $PWD is where the command starts.
std::vector<ShellCall> CallsOfPrograms(const Command& command, const Env& env, const Strings& marks);

// The starts of the wanted programs, which are found likewise. A call in a loop gives one for each time round.
std::vector<Launch> LaunchesOf(const Command& command, const Env& env,
                               const std::function<bool(const fs::path&)>& is_wanted);

// Whether the file is a compiled program that holds one of these texts.
bool HoldsAny(const fs::path& program, const Strings& marks);

// Whether it runs one program, perhaps after a `cd`, so that words added at its end are that program's.
bool IsOneCall(const Command& command);

// Gives a call more arguments. This moves the calls after it.
void AddArguments(Command& command, const ShellCall& call, const Strings& arguments);

}  // namespace assay
