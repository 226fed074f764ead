// Files as the engine reads and writes them. Every failure is an Error that names the path.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/mapping.h"

namespace engine {

// Bytes that can be read at any offset: a file, or a buffer in tests.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual std::uint64_t size() const = 0;
  // Fills all of `out`. The range lies within size().
  virtual void ReadAt(std::uint64_t offset, std::span<char> out) const = 0;
};

class MemorySource : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}
  std::uint64_t size() const override { return bytes_.size(); }
  void ReadAt(std::uint64_t offset, std::span<char> out) const override { bytes_.copy(out.data(), out.size(), offset); }

 private:
  std::string_view bytes_;
};

// An open descriptor, closed with its owner.
class Descriptor {
 public:
  Descriptor(const std::string& path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();
  int get() const { return fd_; }

 private:
  int fd_;
};

// A regular file, open for reading.
class InputFile : public ByteSource {
 public:
  explicit InputFile(const std::string& path);
  std::uint64_t size() const override { return stamp_.size; }
  void ReadAt(std::uint64_t offset, std::span<char> out) const override;
  // The whole file, mapped read-only for as long as the pointer lives. After reading it, check the stamp.
  std::shared_ptr<const char> Map() const;
  const FileStamp& stamp() const { return stamp_; }

 private:
  Descriptor fd_;
  FileStamp stamp_;
};

// A file that appears under its name only on Commit, so that a failed write loses nothing that was there.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  void WriteAt(std::uint64_t offset, std::string_view bytes);
  // Sets the final size. Ranges that were never written are holes.
  void Commit(std::uint64_t size);

 private:
  std::string path_;
  std::string partial_;
  Descriptor fd_;
};

// Reads a file or a pipe to its end. Refuses one of more than `limit` bytes.
std::string ReadFile(const std::string& path, std::uint64_t limit);

void WriteFile(const std::string& path, std::string_view bytes);

}  // namespace engine
