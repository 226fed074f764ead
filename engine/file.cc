#include "engine/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "engine/error.h"

namespace engine {
namespace {

[[noreturn]] void RefuseIo(const char* verb, const std::string& path) {
  Refuse(Fault::kIo, "cannot {} {}: {}", verb, path, std::strerror(errno));
}

// Renaming over a device or a pipe would replace it, not write to it.
std::string PartialName(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    Refuse(Fault::kIo, "cannot write {}: it is not a regular file", path);
  }
  return fmt::format("{}.partial-{}", path, getpid());
}

}  // namespace

Descriptor::Descriptor(const std::string& path, int flags) : fd_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (fd_ < 0) RefuseIo("open", path);
}

Descriptor::~Descriptor() { close(fd_); }

// O_NONBLOCK keeps the open from waiting on a named pipe, and means nothing for a regular file.
InputFile::InputFile(const std::string& path) : fd_(path, O_RDONLY | O_NONBLOCK) {
  struct stat status{};
  if (fstat(fd_.get(), &status) != 0) RefuseIo("examine", path);
  if (!S_ISREG(status.st_mode)) Refuse(Fault::kIo, "cannot read {}: it is not a regular file", path);
  stamp_ = FileStamp::Of(path, status);
}

void InputFile::ReadAt(std::uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t got = TEMP_FAILURE_RETRY(pread(fd_.get(), out.data(), out.size(), static_cast<off_t>(offset)));
    if (got < 0) RefuseIo("read", stamp_.path);
    if (got == 0) Refuse(Fault::kTruncated, "{} was truncated while it was being read", stamp_.path);
    offset += got;
    out = out.subspan(got);
  }
}

std::shared_ptr<const char> InputFile::Map() const {
  return size() == 0 ? nullptr : MapFile(fd_.get(), size(), stamp_.path);
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), partial_(PartialName(path_)), fd_(partial_, O_WRONLY | O_CREAT | O_TRUNC) {}

OutputFile::~OutputFile() { unlink(partial_.c_str()); }

void OutputFile::WriteAt(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(pwrite(fd_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (put < 0) RefuseIo("write", path_);
    offset += put;
    bytes.remove_prefix(put);
  }
}

void OutputFile::Commit(std::uint64_t size) {
  if (ftruncate(fd_.get(), static_cast<off_t>(size)) != 0 || std::rename(partial_.c_str(), path_.c_str()) != 0) {
    RefuseIo("write", path_);
  }
}

std::string ReadFile(const std::string& path, std::uint64_t limit) {
  const Descriptor fd(path, O_RDONLY);
  struct stat status{};
  if (fstat(fd.get(), &status) != 0) RefuseIo("examine", path);
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (std::max<std::uint64_t>(status.st_size, bytes.size()) <= limit) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(fd.get(), chunk.data(), chunk.size()));
    if (got < 0) RefuseIo("read", path);
    if (got == 0) return bytes;
    bytes.append(chunk.data(), got);
  }
  Refuse(Fault::kOverLimit, "{} is over the limit of {} bytes", path, limit);
}

void WriteFile(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.WriteAt(0, bytes);
  file.Commit(bytes.size());
}

}  // namespace engine
