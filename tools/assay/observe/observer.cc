#include "tools/assay/observe/observer.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace assay {
namespace {

// A request is a faccessat with this for its folder. Change it whenever the form of an Observation changes.
constexpr int kRequestFolder = -0x0a55a702;
constexpr int kBegin = 0;  // In place of a tag. The answer is a new one.
constexpr rlim_t kFirstTag = rlim_t{0xa55a} << 32;

// Of Linux 6.6: the caller and the observer hand one processor back and forth, which is several times faster. With
// many callers it would gather them all on that processor, so it is on only while one thread calls again and again.
constexpr auto kSetFlags = _IOW(SECCOMP_IOC_MAGIC, 4, __u64);
constexpr std::uint64_t kSyncWakeUp = 1;
constexpr std::int64_t kCallsBeforeSharing = 4;

std::int64_t Ask(std::int64_t tag, int fd) {
  return TEMP_FAILURE_RETRY(syscall(SYS_faccessat, kRequestFolder, "assay", F_OK, tag, fd));
}

bool IsRequest(const seccomp_data& call) {
  return call.nr == SYS_faccessat && static_cast<int>(call.args[0]) == kRequestFolder;
}

std::int64_t TagOf(pid_t thread) {
  rlimit limit{};
  const bool tagged = prlimit(thread, RLIMIT_LOCKS, nullptr, &limit) == 0 && limit.rlim_cur >> 32 == kFirstTag >> 32;
  return tagged ? static_cast<std::int64_t>(limit.rlim_cur - kFirstTag) : 0;
}

// Before Linux 5.5, a call that was reported cannot be let through.
bool CanLetCallsThrough() {
  utsname system{};
  uname(&system);
  return strverscmp(system.release, "5.5") >= 0;
}

// An error number, with room for a descriptor.
class Message {
 public:
  Message() {
    header_.msg_iov = &data_;
    header_.msg_iovlen = 1;
    header_.msg_control = control_.data();
    header_.msg_controllen = control_.size();
  }
  Message(const Message&) = delete;

  void Send(int socket, int error, int fd) {
    error_ = error;
    cmsghdr* control = CMSG_FIRSTHDR(&header_);
    control->cmsg_len = CMSG_LEN(sizeof(fd));
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(control), &fd, sizeof(fd));
    if (fd < 0) {
      header_.msg_controllen = 0;
    }
    sendmsg(socket, &header_, MSG_NOSIGNAL);
  }

  // The error, and the descriptor or -1.
  std::pair<int, int> Receive(int socket) {
    int fd = -1;
    if (recvmsg(socket, &header_, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0) {
      return {ECHILD, fd};
    }
    if (const cmsghdr* control = CMSG_FIRSTHDR(&header_)) {
      std::memcpy(&fd, CMSG_DATA(control), sizeof(fd));
    }
    return {error_, fd};
  }

 private:
  int error_ = 0;
  iovec data_{&error_, sizeof(error_)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{};
};

}  // namespace

Observer::Observer() : tag_(Ask(kBegin, -1)), recorder_(getpid()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    ThrowErrno("make", "a socket pair");
  }
  socket_ = Fd(ends[0]);
  child_socket_ = Fd(ends[1]);
}

void Observer::Attach() const {
  int listener = -1;
  errno = ENOSYS;
  bool attached = false;
  if (tag_ > 0) {
    rlimit limit{};
    getrlimit(RLIMIT_LOCKS, &limit);
    limit.rlim_cur = kFirstTag + tag_;
    attached = setrlimit(RLIMIT_LOCKS, &limit) == 0;
  } else if (CanLetCallsThrough()) {
    listener = filter_.Install();
    attached = listener >= 0;
  }
  Message().Send(child_socket_.get(), attached ? 0 : errno, listener);
}

int Observer::fd() const { return socket_ ? socket_.get() : listener_.get(); }

void Observer::TakeListener() {
  const auto [error, listener] = Message().Receive(socket_.get());
  socket_ = Fd();
  listener_ = Fd(listener);

  if (error == EBUSY) {
    problem_ = "another program is already observing these processes";
  } else {
    problem_ = error == 0 ? "" : fmt::format("this system does not allow it ({})", std::strerror(error));
  }
}

void Observer::Serve(bool readable) {
  if (socket_) {
    return TakeListener();
  }
  if (!readable) {  // The last process has ended.
    listener_ = Fd();
    return;
  }
  seccomp_notif notice{};
  if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) {
    return;  // A signal took the caller away.
  }
  seccomp_notif_resp response{.id = notice.id};
  if (IsRequest(notice.data)) {
    response.val = Answer(notice);
  } else {
    Record(notice);
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  }
  Respond(static_cast<pid_t>(notice.pid), response);
}

void Observer::Respond(pid_t caller, seccomp_notif_resp& response) {
  if (std::exchange(last_caller_, caller) != caller && std::exchange(calls_in_a_row_, 0) >= kCallsBeforeSharing) {
    ioctl(listener_.get(), kSetFlags, 0);
  }
  ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
  if (++calls_in_a_row_ == kCallsBeforeSharing) {
    ioctl(listener_.get(), kSetFlags, kSyncWakeUp);
  }
}

void Observer::Record(const seccomp_notif& notice) {
  const std::optional<Event> event = Decode(notice);
  if (!event) {
    return;
  }
  recorder_.Add(*event);
  if (inner_.empty()) {
    return;
  }
  for (auto inner = inner_.find(TagOf(event->thread)); inner != inner_.end();
       inner = inner_.find(inner->second.outer_tag)) {
    inner->second.recorder->Add(*event);
  }
}

std::int64_t Observer::Answer(const seccomp_notif& notice) {
  const auto thread = static_cast<pid_t>(notice.pid);
  const auto tag = static_cast<std::int64_t>(notice.data.args[3]);
  if (tag == kBegin) {
    const std::int64_t outer_tag = inner_.contains(TagOf(thread)) ? TagOf(thread) : 0;
    inner_[++last_tag_] = {std::make_unique<Recorder>(LeaderOf(thread)), outer_tag};
    return last_tag_;
  }
  const auto inner = inner_.extract(tag);
  const std::string file = fmt::format("/proc/{}/fd/{}", thread, static_cast<int>(notice.data.args[4]));
  const Fd out(inner ? open(file.c_str(), O_WRONLY | O_CLOEXEC) : -1);
  return out && WriteAll(out.get(), Serialize(inner.mapped().recorder->Finish())) ? tag : 0;
}

Observation Observer::AskForObservation() const {
  const Fd file(memfd_create("observation", MFD_CLOEXEC));
  if (Ask(tag_, file.get()) != tag_) {
    return {.gap = "the assay above this one could not report on it"};
  }
  return ParseObservation(ReadFile(fmt::format("/proc/self/fd/{}", file.get())));
}

Observation Observer::Finish() {
  if (socket_ && tag_ > 0) {
    TakeListener();
  }
  Observation observation = tag_ > 0 ? AskForObservation() : recorder_.Finish();
  if (!problem_.empty()) {
    observation.gap = problem_;
  }
  return observation;
}

}  // namespace assay
