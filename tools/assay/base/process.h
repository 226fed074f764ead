// Short helper programs (git, ninja, nvidia-smi), run with argument vectors. Gates go through process/supervisor.h.
#pragma once

#include <map>

#include "tools/assay/base/files.h"

namespace assay {

using Env = std::map<std::string, std::string, std::less<>>;

Env CurrentEnv();
std::string Lookup(const Env& env, std::string_view name);  // Empty when unset.

// The program that a command's first word names, by the PATH of `env` and relative to `cwd`.
std::optional<fs::path> FindProgram(const std::string& word, const Env& env, const fs::path& cwd);

// The arrays that exec takes.
class ExecArguments {
 public:
  ExecArguments(Strings argv, const Env& env);
  ExecArguments(const ExecArguments&) = delete;
  char* const* argv() const { return pointers_.data(); }
  char* const* envp() const { return pointers_.data() + argc_ + 1; }

 private:
  Strings words_;
  std::size_t argc_;
  std::vector<char*> pointers_;
};

struct Call {
  Strings argv;
  fs::path cwd = ".";
  Env env = CurrentEnv();
  std::string input;
  int timeout_s = 0;  // 0 is none.
};

struct Captured {
  int code = 0;  // 127 when there is no such program, 128 + N after signal N.
  std::string out;
  std::string err;
};

Captured Capture(const Call& call);

}  // namespace assay
