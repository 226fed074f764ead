#include "tools/assay/observe/event.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "tools/assay/observe/ring.h"

namespace assay {
namespace {

unsigned UsesOfOpen(std::uint64_t flags) {
  if ((flags & (O_PATH | O_DIRECTORY)) != 0) {
    return Use::kSought | Use::kSized;  // An fstat may follow.
  }
  if ((flags & O_EXCL) != 0 && (flags & O_CREAT) != 0) {
    return Use::kSought | Use::kWritten;
  }
  if ((flags & O_TRUNC) != 0) {
    return Use::kWritten;
  }
  if ((flags & O_ACCMODE) == O_WRONLY) {
    return Use::kAppended | Use::kWritten;
  }
  const bool may_write = (flags & O_ACCMODE) == O_RDWR || (flags & O_CREAT) != 0;
  return may_write ? Use::kRead | Use::kWritten : Use::kRead;
}

std::string KindOfAddress(const sockaddr_storage& address, std::size_t size) {
  constexpr std::uint16_t kNameService = 53;
  if (address.ss_family == AF_INET) {
    const auto& inet = reinterpret_cast<const sockaddr_in&>(address);
    const std::uint32_t network = ntohl(inet.sin_addr.s_addr) >> 24;
    const bool local = network == IN_LOOPBACKNET || network == 0;
    return std::string(ntohs(inet.sin_port) == kNameService ? "" : local ? kLoopback : kRemote);
  }
  if (address.ss_family == AF_INET6) {
    const auto& inet = reinterpret_cast<const sockaddr_in6&>(address);
    const bool local = IN6_IS_ADDR_LOOPBACK(&inet.sin6_addr) || IN6_IS_ADDR_UNSPECIFIED(&inet.sin6_addr);
    return std::string(ntohs(inet.sin6_port) == kNameService ? "" : local ? kLoopback : kRemote);
  }
  if (address.ss_family != AF_UNIX || size <= offsetof(sockaddr_un, sun_path)) {
    return "";
  }
  const char* name = reinterpret_cast<const sockaddr_un&>(address).sun_path;
  return name[0] == '\0' ? "@" + std::string(name + 1) : name;
}

class Decoder {
 public:
  Decoder(const seccomp_notif& notice, const SystemCall& call)
      : arguments_(notice.data.args), call_(call), event_{static_cast<pid_t>(notice.pid), call.action} {}

  std::optional<Event> Decode() {
    if (call_.action == Action::kRingSetup || call_.action == Action::kRingSubmit) {
      return RingMayOpenFiles() ? std::optional(event_) : std::nullopt;
    }
    if (call_.action == Action::kListen) {
      event_.path = ReadLink(fmt::format("/proc/{}/fd/{}", event_.thread, static_cast<int>(arguments_[0])));
      return event_;
    }
    if (call_.action == Action::kMount) {
      return event_;
    }
    event_.path = call_.action == Action::kConnect ? Address() : Path(call_.folder, call_.path);
    if (call_.second_path >= 0) {
      event_.second_path = Path(call_.second_folder, call_.second_path);
    }
    SetUses();
    const bool matters = !event_.path.empty() || !event_.second_path.empty() || !event_.gap.empty();
    return matters ? std::optional(std::move(event_)) : std::nullopt;
  }

 private:
  // Returns how many bytes it got. A bad address is the caller's own fault, and its call will fail.
  std::size_t Fetch(std::uint64_t address, void* to, std::size_t size) {
    const iovec local{to, size};
    const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t got = process_vm_readv(event_.thread, &local, 1, &remote, 1, 0);
    if (got < 0 && errno != EFAULT && errno != ESRCH) {
      event_.gap = fmt::format("the memory of a process could not be read ({})", std::strerror(errno));
    }
    return std::max<ssize_t>(got, 0);
  }

  // In pieces that end at round addresses, so that none reaches into a page that is not mapped.
  std::string Text(std::uint64_t address) {
    std::array<char, 256> piece;
    std::string text;
    while (text.size() < PATH_MAX) {
      const std::uint64_t at = address + text.size();
      const std::size_t got = Fetch(at, piece.data(), std::min<std::size_t>(piece.size(), 4096 - at % 4096));
      const std::size_t length = strnlen(piece.data(), got);
      text.append(piece.data(), length);
      if (length < got || got == 0) {
        break;
      }
    }
    return text;
  }

  std::string Absolute(int folder, const std::string& path) const {
    if (path.starts_with('/')) {
      return WithoutProc(path);
    }
    const int fd = folder < 0 ? AT_FDCWD : static_cast<int>(arguments_[folder]);
    const std::string base = ReadLink(fd == AT_FDCWD ? fmt::format("/proc/{}/cwd", event_.thread)
                                                     : fmt::format("/proc/{}/fd/{}", event_.thread, fd));
    if (!base.starts_with('/')) {
      return "";
    }
    return path.empty() ? base : base + "/" + path;
  }

  // A path such as /proc/self/cwd/a.h names a file; any other in /proc or /sys does not.
  std::string WithoutProc(const std::string& path) const {
    std::string_view rest = path;
    if (!Consume(rest, "/proc/self/cwd/")) {
      return path.starts_with("/proc/") || path.starts_with("/sys/") ? "" : path;
    }
    return ReadLink(fmt::format("/proc/{}/cwd", event_.thread)) + "/" + std::string(rest);
  }

  std::string Path(int folder, int place) {
    const std::string path = place < 0 || arguments_[place] == 0 ? "" : Text(arguments_[place]);
    const bool names_descriptor = call_.action == Action::kList || (call_.action == Action::kExecute && folder >= 0);
    return path.empty() && !names_descriptor ? "" : Absolute(folder, path);
  }

  std::string Address() {
    sockaddr_storage address{};
    const std::size_t size = Fetch(arguments_[1], &address, std::min<std::size_t>(arguments_[2], sizeof(address) - 1));
    const std::string name = KindOfAddress(address, size);
    if (name == kLoopback) {
      event_.port = ntohs(reinterpret_cast<const sockaddr_in&>(address).sin_port);  // IPv6 has it in the same place.
    }
    const bool is_path = address.ss_family == AF_UNIX && !name.empty() && !name.starts_with('@');
    return is_path ? Absolute(-1, name) : name;
  }

  bool RingMayOpenFiles() {
    if (call_.action == Action::kRingSubmit) {
      const auto count = static_cast<std::uint32_t>(arguments_[1]);
      return count > 0 && !SubmitsOnlyToOpenFiles(event_.thread, static_cast<int>(arguments_[0]), count, arguments_[3]);
    }
    io_uring_params parameters{};
    return Fetch(arguments_[1], &parameters, sizeof(parameters)) == 0 || PollsByItself(parameters.flags);
  }

  std::uint64_t Flags() {
    std::uint64_t flags = call_.flags < 0 ? 0 : arguments_[call_.flags];
    if (call_.action == Action::kOpenHow) {
      Fetch(flags, &flags, sizeof(flags));
    }
    return flags;
  }

  void Set(unsigned uses, bool follows_link) {
    event_.uses = uses;
    event_.follows_link = follows_link;
  }

  void SetUses() {
    switch (call_.action) {
      case Action::kOpen:
      case Action::kOpenHow:
        return Set(UsesOfOpen(Flags()), true);
      case Action::kCreate:
        return Set(Use::kWritten, true);
      case Action::kExecute:
        return Set(Use::kExecuted, true);
      case Action::kStat:
      case Action::kLinkStat:
        return Set(Use::kSought | Use::kSized, call_.action == Action::kStat && (Flags() & AT_SYMLINK_NOFOLLOW) == 0);
      case Action::kAccess:
        return Set(Use::kSought, true);
      case Action::kList:
        return Set(Use::kListed, true);
      case Action::kMakeFolder:
        return Set(Use::kSought | Use::kWritten, false);
      case Action::kAlter:
        return Set(Use::kAppended | Use::kWritten, true);
      default:
        return Set(Use::kWritten, false);
    }
  }

  const __u64* arguments_;
  const SystemCall& call_;
  Event event_;
};

}  // namespace

std::string ReadLink(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return size < 0 ? "" : std::string(target.data(), size);
}

std::optional<Event> Decode(const seccomp_notif& notice) {
  const SystemCall* call = notice.data.arch == NativeArchitecture() ? FindCall(notice.data.nr) : nullptr;
  if (call == nullptr) {
    return Event{.thread = static_cast<pid_t>(notice.pid), .gap = "a program of another architecture ran"};
  }
  return Decoder(notice, *call).Decode();
}

}  // namespace assay
