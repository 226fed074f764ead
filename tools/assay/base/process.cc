#include "tools/assay/base/process.h"

#include <fcntl.h>
#include <poll.h>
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

struct Spawned {
  pid_t pid = -1;
  int error = 0;
};

// Runs in the child, on its parent's memory. Returns only when the program could not be started, with errno set.
void BecomeProgram(const char* program, const char* folder, const ExecArguments& arguments,
                   const std::array<int, 3>& streams) {
  setpgid(0, 0);  // In a group of its own, Ctrl-C cannot cut a helper short under a finished gate.
  for (int stream = 0; stream < 3; ++stream) {
    if (dup2(streams[stream], stream) < 0 || fcntl(stream, F_SETFD, 0) != 0) {
      return;
    }
  }
  if (chdir(folder) == 0) {
    execve(program, arguments.argv(), arguments.envp());
  }
}

// posix_spawn cannot change the folder before glibc 2.29, and fork would copy the page tables for every call to git.
Spawned Spawn(const fs::path& program, const Call& call, const std::array<int, 3>& streams) {
  const ExecArguments arguments(call.argv, call.env);
  volatile int child_error = 0;
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  const pid_t pid = vfork();
  if (pid == 0) {
    BecomeProgram(program.c_str(), call.cwd.c_str(), arguments, streams);
    child_error = errno;
    _exit(126);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  if (pid < 0) {
    return {.error = errno};
  }
  if (child_error != 0) {
    waitpid(pid, nullptr, 0);
  }
  return {pid, child_error};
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

  const auto [pid, error] = Spawn(*program, call, {in.get(), child_out.get(), err.get()});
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
