#include "tools/assay/tree/own_logs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <csignal>
#include <mutex>

namespace assay {
namespace {

struct Output {
  Output() {
    for (const char* link : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
      std::error_code closed;
      const std::string target = fs::read_symlink(link, closed);
      piped = piped || target.starts_with("pipe:");
      if (target.starts_with('/')) {
        logs.insert(target);
      }
    }
  }

  bool piped = false;
  std::mutex mutex;
  NameSet logs;
};

Output& OurOutput() {
  static Output output;
  return output;
}

// These refuse a lease whenever their server has not delegated the file.
bool IsOnNetwork(const Fd& file) {
  constexpr std::uint32_t kCifs = 0xff534d42, kSmb2 = 0xfe534d42;  // <linux/magic.h> has them from Linux 5.17.
  struct statfs system{};
  const auto type = static_cast<std::uint32_t>(fstatfs(file.get(), &system) == 0 ? system.f_type : 0);
  return type == NFS_SUPER_MAGIC || type == kCifs || type == kSmb2;
}

// The kernel refuses a read lease on a file that is open for writing. Nothing when it cannot tell.
std::optional<bool> IsOpenForWriting(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  // A writer that came during the lease would send us SIGIO, which kills. SIGURG is ignored.
  if (!file || IsOnNetwork(file) || fcntl(file.get(), F_SETSIG, SIGURG) != 0) {
    return std::nullopt;
  }
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0) {
    return errno == EAGAIN ? std::optional(true) : std::nullopt;
  }
  fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

bool HasLogName(std::string_view path) {
  const bool named =
      path.ends_with(".log") || path.ends_with(".out") || path.ends_with(".txt") || path.ends_with(".jsonl");
  return (named || path.ends_with("/log")) && !path.ends_with("/CMakeLists.txt");
}

bool IsBehindOurPipe(const std::string& path) {
  constexpr std::int64_t kJustNowUs = 5'000'000;
  const std::optional<FileStat> stat = Lstat(path);
  if (!stat || !stat->regular() || (stat->size > 0 && !HasLogName(path))) {
    return false;
  }
  // Where there are no leases, it takes all three signs.
  const bool just_emptied = stat->size == 0 && NowMicroseconds() - stat->mtime_ns / 1000 < kJustNowUs;
  return IsOpenForWriting(path).value_or(just_emptied && HasLogName(path));
}

}  // namespace

bool IsOwnLog(const std::string& path) {
  Output& output = OurOutput();
  const std::scoped_lock lock(output.mutex);
  if (output.piped && !output.logs.contains(path) && IsBehindOurPipe(path)) {
    output.logs.insert(path);
  }
  return output.logs.contains(path);
}

Strings OwnLogs() {
  Output& output = OurOutput();
  const std::scoped_lock lock(output.mutex);
  return {output.logs.begin(), output.logs.end()};
}

}  // namespace assay
