#include "tools/assay/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/compile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace assay {
namespace {

std::int64_t Nanoseconds(const timespec& time) {
  constexpr std::int64_t kLimit = 9'000'000'000;  // Archives hold dates that nanoseconds in 64 bits cannot.
  return std::max(-kLimit, std::min<std::int64_t>(time.tv_sec, kLimit)) * 1'000'000'000 + time.tv_nsec;
}

std::optional<FileStat> StatAt(const std::string& path, int flags) {
  struct stat s{};
  if (fstatat(AT_FDCWD, path.c_str(), &s, flags) != 0) {
    return std::nullopt;
  }
  return FileStat{s.st_ino, s.st_size, Nanoseconds(s.st_mtim), Nanoseconds(s.st_ctim), s.st_mode};
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) {
    close(fd_);
  }
}

void ThrowErrno(std::string_view action, const fs::path& path) {
  throw Refused(fmt::format("cannot {} {}: {}", action, Printable(path.string()), std::strerror(errno)));
}

Fd Open(const fs::path& path, int flags, unsigned mode) {
  Fd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) {
    ThrowErrno((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", path);
  }
  return fd;
}

bool WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t n = write(fd, bytes.data(), bytes.size());
    if (n < 0 && errno != EINTR) {
      return false;
    }
    if (n > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(n));
    }
  }
  return true;
}

void ReadPieces(const fs::path& path, const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t kPiece = 64 * 1024;
  const Fd fd = path == "-" ? Fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)) : Open(path, O_RDONLY);
  const auto buffer = std::make_unique_for_overwrite<char[]>(kPiece);
  for (ssize_t n = 0; (n = read(fd.get(), buffer.get(), kPiece)) != 0;) {
    if (n < 0 && errno != EINTR) {
      ThrowErrno("read", path);
    }
    if (n > 0) {
      sink({buffer.get(), static_cast<std::size_t>(n)});
    }
  }
}

std::string ReadFile(const fs::path& path, std::size_t limit) {
  std::string bytes;
  ReadPieces(path, [&](std::string_view piece) {
    if (piece.size() > limit - bytes.size()) {
      throw Refused(fmt::format("{} is larger than the limit of {} MiB", path.string(), limit / kMiB));
    }
    bytes.append(piece);
  });
  return bytes;
}

std::string ReadIfPresent(const fs::path& path) { return Stat(path) ? ReadFile(path) : ""; }

std::string ReadStart(const fs::path& path, std::size_t bytes) {
  std::string start(bytes, '\0');
  const Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  start.resize(std::max<ssize_t>(0, read(fd.get(), start.data(), bytes)));
  return start;
}

void Append(const fs::path& path, std::string_view bytes) {
  if (!WriteAll(Open(path, O_WRONLY | O_CREAT | O_APPEND).get(), bytes)) {
    ThrowErrno("write", path);
  }
}

Strings ListFolder(const fs::path& folder) {
  Strings names;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  for (const dirent* item = nullptr; stream && (item = readdir(stream.get())) != nullptr;) {
    if (const std::string_view name = item->d_name; name != "." && name != "..") {
      names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

void Walk(const fs::path& root, const std::function<bool(const std::string&, const FileStat&)>& visit) {
  for (Strings folders = {""}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    for (const std::string& name : ListFolder(root / folder)) {
      const std::string path = folder + name;
      const std::optional<FileStat> stat = Lstat(root.native() + "/" + path);
      if (stat && visit(path, *stat) && stat->folder()) {
        folders.push_back(path + "/");
      }
    }
  }
}

void RefuseUtf16(std::string_view start, const fs::path& path) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Refused(fmt::format("{} is UTF-16; save it as UTF-8", path.string()));
  }
}

std::string ReadText(const fs::path& path, std::size_t limit) {
  const std::string bytes = ReadFile(path, limit);
  RefuseUtf16(bytes, path);
  return std::string(WithoutBom(bytes));
}

void WriteAtomic(const fs::path& path, std::string_view bytes) {
  const std::optional<FileStat> old = Stat(path);
  if (old && !old->regular()) {  // A device or a pipe must not be replaced.
    if (!WriteAll(Open(path, O_WRONLY).get(), bytes)) {
      ThrowErrno("write", path);
    }
    return;
  }
  const fs::path target = old ? fs::canonical(path) : fs::absolute(path);
  std::error_code ignored;  // Opening the file says what is wrong.
  fs::create_directories(target.parent_path(), ignored);
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), syscall(SYS_gettid));
  const Fd fd(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, old ? old->mode & 0777 : 0666));
  if (!fd || !WriteAll(fd.get(), bytes) || rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    ThrowErrno("write", path);
  }
}

bool FileStat::regular() const { return S_ISREG(mode); }
bool FileStat::folder() const { return S_ISDIR(mode); }
bool FileStat::link() const { return S_ISLNK(mode); }
bool FileStat::executable() const { return regular() && (mode & S_IXUSR) != 0; }
std::string FileStat::Text() const { return fmt::format(FMT_COMPILE("{}:{}:{}:{}"), inode, size, mtime_ns, ctime_ns); }

std::optional<FileStat> Stat(const fs::path& path) { return StatAt(path.native(), 0); }
std::optional<FileStat> Lstat(const fs::path& path) { return Lstat(path.native()); }
std::optional<FileStat> Lstat(const std::string& path) { return StatAt(path, AT_SYMLINK_NOFOLLOW); }

std::int64_t FileTimeNow(const fs::path& folder) {
  const fs::path probe = folder / "clock";
  const Fd fd = Open(probe, O_WRONLY | O_CREAT);
  struct stat s{};
  if (futimens(fd.get(), nullptr) != 0 || fstat(fd.get(), &s) != 0) {
    ThrowErrno("touch", probe);
  }
  return Nanoseconds(s.st_mtim);
}

bool WithinTick(const FileStat& stat, std::int64_t now_ns) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  const std::int64_t tick = stat.ctime_ns % kSecond == 0 ? 2 * kSecond : kSecond / 50;
  return std::max(stat.mtime_ns, stat.ctime_ns) + tick > now_ns;
}

void AwaitNextTick(const fs::path& folder) {
  const std::int64_t start = FileTimeNow(folder);
  while (FileTimeNow(folder) <= start) {
    usleep(500);
  }
}

std::optional<std::string> Within(const fs::path& folder, const fs::path& path) {
  std::string_view rest = path.native();
  if (!Consume(rest, folder.native())) {
    return std::nullopt;
  }
  if (!rest.empty() && !folder.native().ends_with('/') && !Consume(rest, "/")) {
    return std::nullopt;
  }
  return std::string(rest);
}

TempFolder::TempFolder(const fs::path& parent) {
  std::string name = parent / "assay-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    ThrowErrno("make a folder in", parent);
  }
  path_ = fs::canonical(name);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace assay
