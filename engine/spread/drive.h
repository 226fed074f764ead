// Experts that stay in the model's files, and are read past the page cache each time that they are needed.
#pragma once

#include <map>

#include "engine/io/direct_file.h"
#include "engine/io/pages.h"
#include "engine/spread/experts.h"

namespace engine::spread {

class Drive {
 public:
  // Its window has room for the experts that one token uses in a layer. `data` must outlive it.
  Drive(const gguf::TensorData& data, const Experts& experts);

  // Reads up to that many of the mapped experts, and points them at the window, until the next call.
  void Read(std::span<arch::FeedForward> experts);

 private:
  struct File {
    explicit File(const std::string& path);
    io::DirectFile file;
    io::ReadQueue queue;
    std::vector<io::Read> reads;
  };

  const gguf::TensorData& data_;
  std::map<std::string, File> files_;
  io::Pages window_;
};

}  // namespace engine::spread
