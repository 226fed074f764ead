// Reads that pass by the page cache.
#pragma once

#include "engine/file.h"

struct io_uring;

namespace engine::io {

// Offsets, sizes and addresses of direct reads are multiples of this, which suits every drive in use.
inline constexpr std::uint64_t kDirectAlignment = 4096;

struct Read {
  std::uint64_t offset = 0;
  std::span<std::byte> target;
};

class DirectFile {
 public:
  // Fault::kUnavailable on a file system without O_DIRECT.
  explicit DirectFile(const std::string& path);

  // Safe from several threads. Only the file's last block may come short, or else it is Fault::kTruncated.
  void ReadOne(const Read& read) const;

 private:
  friend class ReadQueue;
  // What is left to do of `read` after the kernel answered `result`.
  Read Rest(const Read& read, std::int64_t result) const;

  std::string path_;
  std::uint64_t size_;
  Descriptor fd_;
};

// Many reads in flight from one thread, through io_uring.
class ReadQueue {
 public:
  // Fault::kUnavailable where the kernel lacks or forbids io_uring.
  ReadQueue(const DirectFile& file, unsigned depth);

  // No read is in flight when it returns or throws.
  void ReadAll(std::span<const Read> reads);

 private:
  const DirectFile& file_;
  unsigned depth_;
  std::shared_ptr<io_uring> ring_;
};

}  // namespace engine::io
