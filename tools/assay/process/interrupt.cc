#include "tools/assay/process/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace assay {
namespace {

std::atomic<bool> interrupted = false;
int wake_fd = -1;

void OnSignal(int number) {
  if (interrupted.exchange(true)) {
    _exit(128 + number);
  }
  eventfd_write(wake_fd, 1);
}

}  // namespace

void CatchInterrupts() {
  if (wake_fd >= 0) {
    return;
  }
  wake_fd = eventfd(0, EFD_CLOEXEC);
  struct sigaction action{};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    sigaction(SIGHUP, &action, nullptr);  // nohup's choice stands.
  }
}

void RequestStop() {
  interrupted = true;
  eventfd_write(wake_fd, 1);
}

bool Interrupted() { return interrupted; }

int InterruptFd() { return wake_fd; }

void Pause(int milliseconds) {
  pollfd wake{wake_fd, POLLIN, 0};
  poll(&wake, 1, milliseconds);
}

}  // namespace assay
