#include "tools/assay/remote/channel.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>

namespace assay {
namespace {

constexpr int kBeatsInASilence = 20;
constexpr std::size_t kMaxHeadBytes = 64;

[[noreturn]] void ThrowDamaged() {
  throw NotMeasured("its messages are damaged, as they are when a wrapper gives the command a terminal");
}

std::int64_t NextNumber(std::string_view& head) {
  const std::optional<std::int64_t> number = ConsumeNumber(head);
  if (!number || !Consume(head, " ")) {
    ThrowDamaged();
  }
  return *number;
}

}  // namespace

bool WriteToPeer(int fd, std::string_view bytes) {
  sigset_t broken_pipe, before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const bool written = WriteAll(fd, bytes);
  if (!written) {
    const timespec at_once{};
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return written;
}

Channel::Channel(int in, int out, std::chrono::duration<double> longest_silence)
    : in_(in),
      out_(out),
      longest_silence_(longest_silence),
      beats_([this](const std::stop_token& stop) { Beat(stop); }) {}

void Channel::Beat(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  do {
    stopped.wait_for(lock, stop, longest_silence_ / kBeatsInASilence, [] { return false; });
  } while (!stop.stop_requested() && Send({}));
}

// "KIND CALL LENGTH \n", the body, and a newline, without which a wrapper that forwards lines would hold it back.
bool Channel::Send(const Message& message) {
  if (message.body.size() > kMaxBodyBytes) {
    throw NotMeasured("a message between the hosts would pass the limit of 2 GiB");
  }
  const std::string frame =
      fmt::format("{} {} {} \n{}\n", message.kind, message.call, message.body.size(), message.body);
  const std::scoped_lock lock(sending_);
  return WriteToPeer(out_, frame);
}

void Channel::ReadMore() {
  pollfd readable{in_, POLLIN, 0};
  const int ready = poll(&readable, 1, static_cast<int>(1000 * longest_silence_.count()));
  if (ready == 0) {
    throw NotMeasured(fmt::format("it was silent for {:g} s", longest_silence_.count()));
  }
  if (ready < 0) {
    return;
  }
  std::array<char, 64 * 1024> buffer;
  const ssize_t size = read(in_, buffer.data(), buffer.size());
  if (size == 0 || (size < 0 && errno != EINTR)) {
    throw NotMeasured("it was closed");
  }
  received_.append(buffer.data(), std::max<ssize_t>(size, 0));
}

Message Channel::ReceiveAny() {
  while (!Contains(received_, "\n")) {
    if (received_.size() > kMaxHeadBytes) {
      ThrowDamaged();
    }
    ReadMore();
  }
  const std::size_t start = received_.find('\n') + 1;
  std::string_view head(received_.data(), start);
  Message message;
  message.kind = static_cast<int>(NextNumber(head));
  message.call = NextNumber(head);
  const auto length = static_cast<std::size_t>(NextNumber(head));
  if (head != "\n" || length > kMaxBodyBytes) {
    ThrowDamaged();
  }
  while (received_.size() <= start + length) {
    ReadMore();
  }
  if (received_[start + length] != '\n') {
    ThrowDamaged();
  }
  message.body = received_.substr(start, length);
  received_.erase(0, start + length + 1);
  return message;
}

Message Channel::Receive() {
  while (true) {
    if (Message message = ReceiveAny(); message.kind != 0) {
      return message;
    }
  }
}

}  // namespace assay
