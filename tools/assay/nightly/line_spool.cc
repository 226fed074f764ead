#include "tools/assay/nightly/line_spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace assay {
namespace {

constexpr const char* kFileName = "a temporary file";

Fd UnnamedFile() {
  const TempFolder folder;
  return Open(folder.path() / "lines", O_RDWR | O_CREAT);
}

}  // namespace

std::int64_t LineSpool::Add(const std::string& line) {
  if (!file_) {
    file_ = UnnamedFile();
  }
  if (!WriteAll(file_.get(), line + "\n")) {
    ThrowErrno("write", kFileName);
  }
  return std::exchange(size_, size_ + std::ssize(line) + 1);
}

std::string LineSpool::At(std::int64_t place) const {
  std::string text;
  std::array<char, 4096> piece;
  for (std::string_view read; !Contains(read, "\n"); text += read) {
    const ssize_t size = pread(file_.get(), piece.data(), piece.size(), place + std::ssize(text));
    if (size <= 0) {
      ThrowErrno("read", kFileName);
    }
    read = {piece.data(), static_cast<std::size_t>(size)};
  }
  return text.substr(0, text.find('\n'));
}

}  // namespace assay
