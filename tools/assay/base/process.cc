#include "tools/assay/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace assay {
namespace {

Fd MemoryFile(std::string_view bytes) {
  Fd fd(memfd_create("assay", MFD_CLOEXEC));
  if (!fd || !WriteAll(fd.get(), bytes)) {
    ThrowErrno("make", "a memory file");
  }
  lseek(fd.get(), 0, SEEK_SET);
  return fd;
}

// False when nothing came for `timeout_s`.
bool Drain(int fd, int timeout_s, std::string& out) {
  std::array<char, 64 * 1024> buffer;
  while (true) {
    pollfd ready{fd, POLLIN, 0};
    const int polled = poll(&ready, 1, timeout_s > 0 ? timeout_s * 1000 : -1);
    if (polled == 0) {
      return false;
    }
    if (polled < 0) {
      continue;
    }
    const ssize_t n = read(fd, buffer.data(), buffer.size());
    if (n == 0 || (n < 0 && errno != EINTR)) {
      return true;
    }
    if (n > 0) {
      out.append(buffer.data(), static_cast<std::size_t>(n));
    }
  }
}

}  // namespace

Env CurrentEnv() {
  Env env;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '=')) {
      env.emplace(std::string(*entry, equals - *entry), equals + 1);
    }
  }
  return env;
}

std::string Lookup(const Env& env, std::string_view name) {
  const auto found = env.find(name);
  return found == env.end() ? "" : found->second;
}

std::optional<fs::path> FindProgram(const std::string& word, const Env& env, const fs::path& cwd) {
  const std::string path = Contains(word, "/") ? "." : env.contains("PATH") ? Lookup(env, "PATH") : "/usr/bin:/bin";
  for (const std::string_view folder : Split(path, ':')) {
    const fs::path candidate = fs::absolute(cwd / folder / word);
    if (const auto stat = Stat(candidate); stat && stat->regular() && access(candidate.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  return std::nullopt;
}

ExecArguments::ExecArguments(Strings argv, const Env& env) : words_(std::move(argv)), argc_(words_.size()) {
  for (const auto& [name, value] : env) {
    words_.push_back(name + "=" + value);
  }
  for (std::string& word : words_) {
    pointers_.push_back(word.data());
  }
  pointers_.push_back(nullptr);
  pointers_.insert(pointers_.begin() + static_cast<std::ptrdiff_t>(argc_), nullptr);
}

Captured Capture(const Call& call) {
  const std::optional<fs::path> program = FindProgram(call.argv.front(), call.env, call.cwd);
  if (!program) {
    return {127, "", call.argv.front() + " is not installed"};
  }
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    ThrowErrno("make", "a pipe");
  }
  const Fd out(ends[0]);
  Fd child_out(ends[1]);
  const Fd in = MemoryFile(call.input);
  const Fd err = MemoryFile("");

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, child_out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, call.cwd.c_str());
  posix_spawnattr_t attributes;  // In a group of its own, Ctrl-C cannot cut a helper short under a finished gate.
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const ExecArguments arguments(call.argv, call.env);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program->c_str(), &actions, &attributes, arguments.argv(), arguments.envp());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    return {126, "", fmt::format("cannot run {}: {}", program->string(), std::strerror(error))};
  }
  child_out = Fd();

  Captured captured;
  if (!Drain(out.get(), call.timeout_s, captured.out)) {
    kill(-pid, SIGKILL);  // Not waited for: a program stuck in a driver may never end.
    return {128 + SIGKILL, "", fmt::format("{} gave no answer in {} s", call.argv.front(), call.timeout_s)};
  }
  int status = 0;
  while (waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) {
      ThrowErrno("wait for", *program);
    }
  }
  captured.code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  lseek(err.get(), 0, SEEK_SET);
  Drain(err.get(), 0, captured.err);
  return captured;
}

}  // namespace assay
