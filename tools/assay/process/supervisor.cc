#include "tools/assay/process/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>

#include "tools/assay/observe/observer.h"
#include "tools/assay/process/descendants.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

enum class Stop { kNone, kTime, kMemory, kProcesses, kOutput, kAsked, kLogLost };

struct Report {
  Stop stop = Stop::kNone;
  int status = 0;
  int error = 0;
  double seconds = 0;
  std::int64_t peak_bytes = 0, peak_processes = 0;
};

constexpr double kSampleSeconds = 0.05;
constexpr double kGraceSeconds = 0.5;  // Between SIGTERM and SIGKILL, for a build tool to remove a half-written file.

// By error number. strerror may take a lock, so a forked process cannot call it.
const Strings& ErrorTexts() {
  static const Strings kTexts = [] {
    Strings texts;
    for (int number = 0; number <= EHWPOISON; ++number) {
      texts.emplace_back(std::strerror(number));
    }
    return texts;
  }();
  return kTexts;
}

// Made before the fork; Run is the forked supervisor. Other threads of the harness may have held locks at the fork, the
// allocator's among them, so Run keeps to system calls, allocates nothing, and is left by _exit.
class Supervisor {
 public:
  Supervisor(const Job& job, int harness, int log, const Observer* observer)
      : job_(job), observer_(observer), harness_(harness), log_(log), keep_(job.locks) {
    keep_.insert(keep_.end(), {harness_, log_, 2});
    if (observer != nullptr) {
      keep_.push_back(observer->child_socket());
    }
    std::ranges::sort(keep_);
  }

  Report Run(const char* program, const ExecArguments& arguments) {
    Detach();
    Start(program, arguments);
    if (report_.error != 0) {
      return report_;
    }
    while (running_ && report_.stop == Stop::kNone) {
      Step(job_.limits.seconds - Elapsed(), true);
      if (running_ && Elapsed() >= job_.limits.seconds) {
        StopFor(Stop::kTime);
      }
      if (running_ && watched_ && Elapsed() >= next_sample_) {
        Sample();
      }
    }
    report_.seconds = Elapsed();
    if (report_.stop == Stop::kTime || report_.stop == Stop::kAsked) {
      kill(-child_, SIGTERM);
      while (running_ && Elapsed() < report_.seconds + kGraceSeconds) {
        Step(kSampleSeconds, false);
      }
    }
    EndDescendants(job_.fork_server);

    while (Copy()) {
    }
    return report_;
  }

 private:
  double Elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  void StopFor(Stop cause) {
    if (report_.stop == Stop::kNone) {
      report_.stop = cause;
    }
  }

  // Lets go of everything that is the harness's: its terminal, its output, and the pipes and locks of other gates.
  void Detach() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    std::signal(SIGCHLD, SIG_DFL);
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "gate-keeper");  // So that `killall assay` leaves it to clean up.
    for (std::size_t i = 0; i < keep_.size(); ++i) {
      const int last = i + 1 < keep_.size() ? keep_[i + 1] - 1 : INT32_MAX;
      if (keep_[i] < last && syscall(SYS_close_range, keep_[i] + 1, last, 0) != 0) {
        for (int fd = keep_[i] + 1; fd <= std::min(last, 4095); ++fd) {
          close(fd);  // Linux before 5.9.
        }
      }
    }
    const int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < 3; ++fd) {
      dup2(null, fd);
    }
    if (null > 2) {
      close(null);
    }
    sigemptyset(&all);
    sigaddset(&all, SIGCHLD);
    signals_ = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
  }

  // The output is a pipe and not the log itself: `> /dev/stderr` in a script would empty a file.
  void Start(const char* program, const ExecArguments& arguments) {
    std::array<int, 2> ends{};
    if (signals_ < 0 || pipe2(ends.data(), O_CLOEXEC) != 0 || (child_ = fork()) < 0) {
      report_.error = errno;
      return;
    }
    if (child_ == 0) {
      setpgid(0, 0);
      dup2(ends[1], STDOUT_FILENO);
      dup2(ends[1], STDERR_FILENO);
      for (int number = 1; number < NSIG; ++number) {
        std::signal(number, SIG_DFL);
      }
      sigset_t none;
      sigemptyset(&none);
      sigprocmask(SIG_SETMASK, &none, nullptr);
      if (chdir(job_.cwd.c_str()) == 0) {
        if (observer_ != nullptr) {
          observer_->Attach();
        }

        execvpe(program, arguments.argv(), arguments.envp());
      }
      const int cause = errno;
      const char* const why = cause < std::ssize(error_texts_) ? error_texts_[cause].c_str() : "unknown error";
      for (const char* part : {"assay: cannot run ", job_.argv.front().c_str(), ": ", why, "\n"}) {
        WriteAll(STDERR_FILENO, part);
      }
      _exit(cause == ENOENT ? 127 : 126);
    }
    close(ends[1]);
    output_ = ends[0];
    fcntl(output_, F_SETFL, O_NONBLOCK);
    fcntl(output_, F_SETPIPE_SZ, static_cast<int>(kMiB));
  }

  void Step(double most_seconds, bool heed_harness) {
    std::array<pollfd, 3> fds = {
        {{output_, POLLIN, 0}, {signals_, POLLIN, 0}, {heed_harness ? harness_ : -1, POLLIN, 0}}};
    poll(fds.data(), fds.size(),
         static_cast<int>(std::clamp(most_seconds, 0.0, watched_ ? kSampleSeconds : 60) * 1000) + 1);
    if (fds[0].revents != 0) {
      Copy();
    }
    if (fds[1].revents != 0) {
      Reap();
    }
    if (fds[2].revents != 0 && running_) {
      StopFor(Stop::kAsked);
    }
  }

  void Reap() {
    signalfd_siginfo info{};
    while (read(signals_, &info, sizeof(info)) > 0) {
    }
    int status = 0;
    for (int left = 1000; left > 0; --left) {  // Bounded, so that a storm of orphans cannot hold off the limits.
      const pid_t pid = waitpid(left == 1000 && running_ ? child_ : -1, &status, WNOHANG);
      if (pid == child_) {
        running_ = false;
        report_.status = status;
      }
      if (pid <= 0 && left < 1000) {
        break;
      }
    }
  }

  // Whether there may be more.
  bool Copy() {
    const ssize_t n = output_ < 0 ? -1 : read(output_, buffer_.data(), buffer_.size());
    if (n == 0) {
      close(std::exchange(output_, -1));
    }
    if (n <= 0) {
      return false;
    }
    copied_ += n;
    if (job_.limits.output_bytes > 0 && copied_ > job_.limits.output_bytes) {
      StopFor(Stop::kOutput);
    } else if (!WriteAll(log_, {buffer_.data(), static_cast<std::size_t>(n)})) {
      report_.error = errno;
      StopFor(Stop::kLogLost);
    }
    return true;
  }

  void Sample() {
    const auto [processes, bytes] = UsageOfDescendants(job_.fork_server);
    report_.peak_bytes = std::max(report_.peak_bytes, bytes);
    report_.peak_processes = std::max(report_.peak_processes, processes);
    if (job_.limits.memory_bytes > 0 && bytes > job_.limits.memory_bytes) {
      StopFor(Stop::kMemory);
    }
    if (job_.limits.processes > 0 && processes > job_.limits.processes) {
      StopFor(Stop::kProcesses);
    }
    next_sample_ = Elapsed() + kSampleSeconds;
  }

  const Job& job_;
  const Strings& error_texts_ = ErrorTexts();
  const Observer* observer_;
  const int harness_, log_;
  std::vector<int> keep_;  // The descriptors that stay open, in order.
  const bool watched_ = job_.limits.watch_memory || job_.limits.memory_bytes > 0 || job_.limits.processes > 0;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::array<char, 128 * 1024> buffer_;
  Report report_;
  pid_t child_ = -1;
  int signals_ = -1, output_ = -1;
  bool running_ = true;
  std::int64_t copied_ = 0;
  double next_sample_ = kSampleSeconds / 2;
};

// A scheduler cancels a job by signalling each of its processes, and may reach the command before the harness. That
// death is no failure of a gate, and no kill of a mutant.
bool EndedWithUs(int status) {
  constexpr int kSignalLagMs = 500;
  const int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
  if (number == SIGTERM || number == SIGINT || number == SIGHUP) {
    Pause(kSignalLagMs);
  }
  return status != 0 && Interrupted();
}

Ending EndingOf(const Report& report, const Limits& limits) {
  using Kind = Ending::Kind;
  const auto over = [](std::string why) { return Ending{Kind::kOverLimit, 128 + SIGKILL, std::move(why)}; };
  switch (report.stop) {
    case Stop::kTime:
      return over(fmt::format("timeout after {:.4g} s", limits.seconds));
    case Stop::kMemory:
      return over(fmt::format("passed the memory cap of {} MiB", limits.memory_bytes >> 20));
    case Stop::kProcesses:
      return over(fmt::format("passed the cap of {} processes", limits.processes));
    case Stop::kOutput:
      return over(fmt::format("passed the cap of {} MiB of output", limits.output_bytes >> 20));
    case Stop::kAsked:
      return {Kind::kInterrupted, -1, "interrupted"};
    case Stop::kLogLost:
      return {Kind::kInterrupted, -1, fmt::format("cannot write the log: {}", std::strerror(report.error)), true};
    case Stop::kNone:
      break;
  }
  if (report.error != 0) {
    return {Kind::kInterrupted, -1, fmt::format("cannot start: {}", std::strerror(report.error))};
  }
  if (WIFEXITED(report.status)) {
    return {Kind::kExited, WEXITSTATUS(report.status)};
  }
  const int number = WTERMSIG(report.status);
  return {Kind::kSignalled, 128 + number, fmt::format("crashed with signal {} ({})", number, strsignal(number))};
}

// Returns when the supervisor has something to say. Observed processes stand still unless they are served, so that goes
// on while they end after an interruption.
void AwaitSupervisor(int supervisor, Observer* observer, const std::function<bool()>& is_decided) {
  constexpr int kAskEveryMs = 2;
  std::array<pollfd, 3> fds = {{{supervisor, POLLIN, 0}, {InterruptFd(), POLLIN, 0}, {-1, POLLIN, 0}}};
  auto& [report, interrupt, calls] = fds;
  bool is_ending = false;
  while (report.revents == 0) {
    calls.fd = observer != nullptr ? observer->fd() : -1;
    const bool asks = is_decided && !is_ending;
    if (poll(fds.data(), fds.size(), asks ? kAskEveryMs : -1) < 0) {
      continue;
    }
    if (interrupt.revents != 0 || (asks && is_decided())) {
      shutdown(supervisor, SHUT_WR);  // To the supervisor, the same as our death.
      interrupt.fd = -1;
      is_ending = true;
    }
    if (observer != nullptr && calls.revents != 0) {
      observer->Serve((calls.revents & POLLIN) != 0);
    }
  }
}

}  // namespace

Finished Supervise(const Job& job) {
  if (Interrupted()) {
    return {{Ending::Kind::kInterrupted, -1, "interrupted"}};
  }
  const fs::path program = FindProgram(job.argv.front(), job.env, job.cwd)
                               .value_or(Contains(job.argv.front(), "/") ? job.cwd / job.argv.front() : "/dev/fd/none");
  const ExecArguments arguments(job.argv, job.env);
  const Fd log = Open(job.log, O_WRONLY | O_CREAT | O_APPEND);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    ThrowErrno("make", "a socket pair");
  }
  const Fd ours(ends[0]);
  const std::unique_ptr<Observer> observer = job.observe ? std::make_unique<Observer>() : nullptr;
  Supervisor prepared(job, ends[1], log.get(), observer.get());
  const pid_t supervisor = fork();
  if (supervisor == 0) {
    const Report report = prepared.Run(program.c_str(), arguments);
    send(ends[1], &report, sizeof(report), MSG_NOSIGNAL);
    _exit(0);
  }
  close(ends[1]);
  if (supervisor < 0) {
    ThrowErrno("start", job.argv.front());
  }

  AwaitSupervisor(ours.get(), observer.get(), job.is_decided);
  Report report;
  const bool reported = recv(ours.get(), &report, sizeof(report), MSG_WAITALL) == sizeof(report);
  waitpid(supervisor, nullptr, 0);
  const auto observed = observer ? std::make_shared<Observation>(observer->Finish()) : nullptr;

  if (!reported) {
    return {{Ending::Kind::kInterrupted, -1, "its supervisor was killed; its processes may still run", true}};
  }
  if (report.stop == Stop::kNone && EndedWithUs(report.status)) {
    report.stop = Stop::kAsked;
  }
  return {EndingOf(report, job.limits), report.seconds, report.peak_bytes, report.peak_processes, observed};
}

}  // namespace assay
