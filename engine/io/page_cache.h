// Which parts of a file the kernel holds in memory, and how to make it let go. Nothing here writes or needs root.
#pragma once

#include "engine/file.h"

namespace engine::io {

struct Range {
  std::uint64_t offset = 0, bytes = 0;
};

class PageCache {
 public:
  // Fault::kUnavailable for a file that lives in memory, or whose pages the kernel will not show to this user.
  explicit PageCache(const std::string& path);

  // Of the pages that the range touches.
  std::uint64_t Resident(Range range) const;

  // Returns once no page of the ranges is resident. The kernel keeps a page, or a whole folio, that a range only partly
  // covers; then the whole file is dropped. Fault::kUnavailable when some stay even so.
  void Evict(std::span<const Range> ranges) const;

 private:
  std::string path_;
  Descriptor fd_;
  std::shared_ptr<const char> map_;
};

}  // namespace engine::io
