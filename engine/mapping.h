// Mapped files, and what happens when one changes under its mapping.
//
// Touching a page that its file no longer has raises SIGBUS, on whichever thread was reading, where no exception can be
// thrown. So the first mapping installs a handler, which names the file and exits as for any other bad input. A cut
// within a page, or a file that is written again in place, raises nothing; a FileStamp finds those after the reading.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace engine {

// The first `size` bytes of an open file, read-only for as long as the pointer lives. `size` is not 0.
std::shared_ptr<const char> MapFile(int fd, std::uint64_t size, const std::string& path);

// A file as it was when it was opened.
struct FileStamp {
  std::string path;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::pair<std::int64_t, std::int64_t> modified;  // Seconds and nanoseconds.

  static FileStamp Of(const std::string& path, const struct stat& status);

  // A file that was deleted, or that another was renamed over, is still whole to those who have it open.
  void RefuseChanged() const;
};

}  // namespace engine
