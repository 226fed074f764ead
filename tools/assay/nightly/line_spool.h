// Lines that are put aside in an unnamed temporary file, so that memory holds only their places.
#pragma once

#include <cstdint>
#include <string>

#include "tools/assay/base/files.h"

namespace assay {

class LineSpool {
 public:
  // Returns its place. The line has no newline.
  std::int64_t Add(const std::string& line);
  std::string At(std::int64_t place) const;

 private:
  Fd file_;  // Made for the first line.
  std::int64_t size_ = 0;
};

}  // namespace assay
