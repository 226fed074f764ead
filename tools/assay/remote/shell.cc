#include "tools/assay/remote/shell.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "tools/assay/base/process.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

constexpr std::size_t kKeptErrors = 3;
constexpr std::size_t kMaxLineBytes = 4096;
constexpr int kMillisecondsToEnd = 5000;

// The program and its flags, as a shell would take them.
std::string Transport() {
  const Env env = CurrentEnv();
  const std::string wrapper = Lookup(env, "ASSAY_SSH");
  if (wrapper.empty()) {
    return "ssh -T -a -x -e none";  // No terminal to spoil the bytes, and no agent with which a gate could sign.
  }
  return FindProgram(wrapper, env, ".") ? ShellQuote(wrapper) : wrapper;
}

// Returns the child's end. Unlike a pipe, a socket can be shut under a thread that is blocked on it.
Fd Connect(Fd& ours) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    ThrowErrno("make", "a socket pair");
  }
  ours = Fd(ends[0]);
  return Fd(ends[1]);
}

// It stays in our process group, to ask for a password. Ctrl-C is left to us, who then stop the other end in order.
pid_t Spawn(const std::string& destination, const std::array<Fd, 3>& streams) {
  const std::string script = fmt::format(R"(trap '' INT; exec {} "$@")", Transport());
  const ExecArguments arguments({"sh", "-c", script, "sh", destination, "sh"}, CurrentEnv());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < std::ssize(streams); ++stream) {
    posix_spawn_file_actions_adddup2(&actions, streams[stream].get(), stream);
  }
  pid_t pid = -1;
  const int error = posix_spawn(&pid, "/bin/sh", &actions, nullptr, arguments.argv(), arguments.envp());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    ThrowErrno("run", "/bin/sh");
  }
  return pid;
}

}  // namespace

RemoteShell::RemoteShell(const std::string& destination, Progress remark) : remark_(std::move(remark)) {
  pid_ = Spawn(destination, {Connect(input_), Connect(output_), Connect(errors_)});
  relay_ = std::jthread([this] { RelayErrors(); });
}

RemoteShell::~RemoteShell() { End(); }

void RemoteShell::RelayErrors() {
  LineSplitter lines([this](std::string_view raw) {
    if (Trim(raw).empty()) {
      return;
    }
    remark_(last_errors_.emplace_back(Printable(Cut(Trim(raw), 400))));
    if (last_errors_.size() > kKeptErrors) {
      last_errors_.pop_front();
    }
  });
  std::array<char, kMaxLineBytes> buffer;
  for (ssize_t size = 0; (size = read(errors_.get(), buffer.data(), buffer.size())) > 0;) {
    lines.Add({buffer.data(), static_cast<std::size_t>(size)});
  }
  lines.Finish();
}

void RemoteShell::Await(int fd, short event, double most_seconds) {
  constexpr int kSecondsBeforeRemark = 15;
  for (int seconds = 0; seconds < most_seconds && !Interrupted(); ++seconds) {
    if (seconds == kSecondsBeforeRemark) {
      remark_(fmt::format("no answer yet; waiting up to {:g} s", most_seconds));
    }
    std::array<pollfd, 2> ready = {{{fd, event, 0}, {InterruptFd(), POLLIN, 0}}};
    if (poll(ready.data(), ready.size(), 1000) > 0 && !Interrupted()) {
      return;
    }
  }
  kill(pid_, SIGTERM);
  throw NotMeasured(Interrupted() ? "interrupted" : fmt::format("it gave no answer in {:g} s", most_seconds));
}

void RemoteShell::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    Await(input_.get(), POLLOUT, kLongestSilence.count());
    const ssize_t sent = send(input_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) {
      throw NotMeasured(LastWords());
    }
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

// Byte by byte, since what follows the last answer is another reader's.
std::string RemoteShell::NextAnswer(double most_seconds) {
  for (std::string line;;) {
    Await(output_.get(), POLLIN, most_seconds);
    char next = 0;
    if (read(output_.get(), &next, 1) != 1) {
      throw NotMeasured(LastWords());
    }
    if (next != '\n') {
      line.append(line.size() < kMaxLineBytes ? 1 : 0, next);
      continue;
    }
    if (std::string_view answer = line; Consume(answer, "assay:")) {
      return std::string(answer);
    }
    line.clear();
  }
}

void RemoteShell::Abandon() const {
  shutdown(input_.get(), SHUT_RDWR);
  shutdown(output_.get(), SHUT_RDWR);
}

void RemoteShell::End() {
  std::call_once(ended_, [this] {
    shutdown(input_.get(), SHUT_WR);
    for (int waited = 0; waitpid(pid_, &status_, WNOHANG) == 0; ++waited) {
      if (waited == kMillisecondsToEnd) {
        kill(pid_, SIGKILL);
      }
      usleep(1000);
    }
    shutdown(errors_.get(), SHUT_RD);  // A master connection that ssh has left behind may hold it open.
    relay_.join();
  });
}

std::string RemoteShell::LastWords() {
  End();
  if (!last_errors_.empty()) {
    return Join({last_errors_.begin(), last_errors_.end()}, "; ");
  }
  return WIFEXITED(status_) ? fmt::format("the connection ended with exit code {}", WEXITSTATUS(status_))
                            : fmt::format("the connection ended with signal {}", WTERMSIG(status_));
}

}  // namespace assay
