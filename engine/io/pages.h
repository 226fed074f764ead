// Memory straight from the kernel: aligned for direct reads, and untouched until it is used.
#pragma once

#include <sys/mman.h>

#include <span>

#include "engine/error.h"

namespace engine::io {

class Pages {
 public:
  explicit Pages(std::size_t bytes)
      : bytes_(bytes), start_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) Refuse(Fault::kOverBudget, "the host has no room for {} bytes", bytes);
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { munmap(start_, bytes_); }

  std::span<std::byte> span() const { return {static_cast<std::byte*>(start_), bytes_}; }

  // Huge pages make a direct read fewer and longer pieces for the drive. The kernel may decline.
  void PreferHuge() const { madvise(start_, bytes_, MADV_HUGEPAGE); }

 private:
  std::size_t bytes_;
  void* start_;
};

}  // namespace engine::io
