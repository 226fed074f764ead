#include "tools/assay/process/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "tools/assay/process/interrupt.h"

namespace assay {

FileLock::FileLock(fs::path path) : path_(std::move(path)) {
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  // In a sticky folder, O_CREAT is denied on another user's file, so making and opening are two steps.
  fd_ = Fd(open(path_.c_str(), kFlags | O_CREAT | O_EXCL, 0666));
  if (fd_) {
    fchmod(fd_.get(), 0666);
  }
  if (!fd_ && errno == EEXIST) {
    fd_ = Fd(open(path_.c_str(), kFlags));
  }
  if (!fd_) {
    ThrowErrno("open the lock", path_);
  }
}

bool FileLock::TryLock(const std::string& token, std::string_view purpose) {
  if (flock(fd_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      ThrowErrno("lock", path_);
    }
    return false;
  }
  const std::string text = fmt::format("{}\npid {} of user {}, for {} in {}\n", token, getpid(), getuid(), purpose,
                                       fs::current_path().string());
  if (pwrite(fd_.get(), text.data(), text.size(), 0) < 0) {
    ThrowErrno("write the lock", path_);
  }
  return true;
}

void FileLock::Lock(std::string_view purpose, double seconds, const Progress& progress) {
  WaitUntil(
      [&] { return TryLock("-", purpose) ? "" : fmt::format("{} is held by {}", path_.filename().string(), Holder()); },
      seconds, progress);
}

std::string FileLock::Content() const {
  std::array<char, 1024> buffer{};
  const ssize_t n = pread(fd_.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), n > 0 ? static_cast<std::size_t>(n) : 0};
}

std::string FileLock::Token() const {
  const std::string content = Content();
  return content.substr(0, content.find('\n'));
}

std::string FileLock::Holder() const {
  const std::string content = Content();
  const std::vector<std::string_view> lines = Split(content, '\n');
  return lines.size() > 1 ? Printable(lines[1]) : "another program";
}

void WaitUntil(const std::function<std::string()>& attempt, double seconds, const Progress& progress) {
  const auto start = std::chrono::steady_clock::now();
  std::string told;
  while (true) {
    const std::string obstacle = attempt();
    if (obstacle.empty()) {
      return;
    }
    const double waited = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (waited >= seconds) {
      throw NotMeasured(fmt::format("busy after {:g} s of waiting: {}", seconds, obstacle));
    }
    if (obstacle != told) {
      progress("waiting: " + (told = obstacle));
    }
    Pause(std::clamp(static_cast<int>(waited * 100), 10, 500));
    if (Interrupted()) {
      throw NotMeasured("interrupted");
    }
  }
}

}  // namespace assay
