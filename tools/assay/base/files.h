// Files: bounded reads, atomic writes, and the times that staleness is decided by.
#pragma once

#include <filesystem>
#include <functional>
#include <utility>

#include "tools/assay/base/text.h"

namespace assay {

namespace fs = std::filesystem;

inline constexpr std::size_t kMiB = std::size_t{1} << 20;
inline constexpr std::size_t kNoLimit = SIZE_MAX;

class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Throws Refused with errno's text: "cannot ACTION PATH: ...".
[[noreturn]] void ThrowErrno(std::string_view action, const fs::path& path);

// Opens close-on-exec, or throws.
Fd Open(const fs::path& path, int flags, unsigned mode = 0666);
bool WriteAll(int fd, std::string_view bytes);

// Passes the file to `sink` piece by piece, in constant memory.
void ReadPieces(const fs::path& path, const std::function<void(std::string_view)>& sink);

// Refuses a file of more than `limit` bytes without reading on.
std::string ReadFile(const fs::path& path, std::size_t limit = kNoLimit);

// A file of assay's own state, which reads as empty when it is absent.
std::string ReadIfPresent(const fs::path& path);

// Up to the first `bytes` of a file; empty when it cannot be read.
std::string ReadStart(const fs::path& path, std::size_t bytes);

// In one write, so that writers do not mix. Makes the file.
void Append(const fs::path& path, std::string_view bytes);

// The names in a folder, sorted; none when it is absent.
Strings ListFolder(const fs::path& folder);

// A text file that a user named, where "-" is standard input: without its BOM, and refused when it is UTF-16.
std::string ReadText(const fs::path& path, std::size_t limit);
void RefuseUtf16(std::string_view start, const fs::path& path);

// A reader sees the old content or the new, whenever the writer dies. Makes missing folders.
void WriteAtomic(const fs::path& path, std::string_view bytes);

struct FileStat {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t mtime_ns = 0;
  std::int64_t ctime_ns = 0;
  std::uint32_t mode = 0;

  bool operator==(const FileStat&) const = default;
  bool regular() const;
  bool folder() const;
  bool link() const;
  bool executable() const;
  std::string Text() const;
};
std::optional<FileStat> Stat(const fs::path& path);
std::optional<FileStat> Lstat(const fs::path& path);
std::optional<FileStat> Lstat(
    const std::string& path);  // For loops over a tree: making a path costs as much as the call.
inline std::optional<FileStat> Lstat(const char* path) { return Lstat(std::string(path)); }

// Calls `visit` with each path below `root`, relative to it, and enters a folder when that returns true.
void Walk(const fs::path& root, const std::function<bool(const std::string& path, const FileStat& stat)>& visit);

// The mtime that a file written in `folder` gets now. It lags the wall clock, and on NFS it is another machine's.
std::int64_t FileTimeNow(const fs::path& folder);

// Whether a file with these times could change again at `now_ns` and keep them.
bool WithinTick(const FileStat& stat, std::int64_t now_ns);

// Returns once files written in `folder` get a later mtime than everything written before the call.
void AwaitNextTick(const fs::path& folder);

// `path` relative to `folder`, if it lies inside it. Both are absolute and normal.
std::optional<std::string> Within(const fs::path& folder, const fs::path& path);

// A new folder that is removed with this object.
class TempFolder {
 public:
  explicit TempFolder(const fs::path& parent = fs::temp_directory_path());
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace assay
