#include "engine/io/page_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/error.h"

namespace engine::io {

PageCache::PageCache(const std::string& path) : path_(path), fd_(path, O_RDONLY), map_(InputFile(path).Map()) {
  struct statfs system{};
  if (fstatfs(fd_.get(), &system) == 0 && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC)) {
    Refuse(Fault::kUnavailable, "{} is on tmpfs, where no read is cold; put it on a drive", path);
  }
  struct stat status{};
  if (fstat(fd_.get(), &status) == 0 && geteuid() != 0 && status.st_uid != geteuid() &&
      access(path.c_str(), W_OK) != 0) {
    Refuse(Fault::kUnavailable,
           "the kernel shows the cached pages of {} only to its owner and to those who may write it", path);
  }
}

std::uint64_t PageCache::Resident(Range range) const {
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t start = range.offset / page * page, bytes = range.offset + range.bytes - start;
  std::vector<unsigned char> pages((bytes + page - 1) / page);
  if (mincore(const_cast<char*>(map_.get()) + start, bytes, pages.data()) != 0) {
    Refuse(Fault::kUnavailable, "cannot tell which pages of {} are cached: {}", path_, std::strerror(errno));
  }
  return std::ranges::count_if(pages, [](unsigned char flags) { return (flags & 1) != 0; });
}

void PageCache::Evict(std::span<const Range> ranges) const {
  const auto warm = [&] { return std::ranges::any_of(ranges, [&](Range range) { return Resident(range) > 0; }); };
  for (const Range range : ranges)
    posix_fadvise(fd_.get(), static_cast<off_t>(range.offset), static_cast<off_t>(range.bytes), POSIX_FADV_DONTNEED);
  for (int attempt = 0; attempt < 20 && warm(); ++attempt) {
    if (attempt > 0) usleep(5000);  // Read-ahead may still be arriving.
    fdatasync(fd_.get());           // Pages that someone has written cannot go before they are on the drive.
    posix_fadvise(fd_.get(), 0, 0, POSIX_FADV_DONTNEED);
  }
  if (warm()) Refuse(Fault::kUnavailable, "pages of {} stay cached; another program may have it mapped", path_);
}

}  // namespace engine::io
