// Cuts a file of records into lines as its bytes come, however it was saved, so that no reader needs the whole file.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

class RecordLines {
 public:
  struct Line {
    std::string_view text;  // Trimmed, and never empty.
    std::int64_t number = 0;
    std::int64_t begin = 0, end = 0;  // In the file's bytes.
  };
  using Visitor = std::function<void(const Line&)>;

  // Refuses UTF-16, and a line of more than `most_bytes`.
  RecordLines(std::string name, std::size_t most_bytes, Visitor visit)
      : name_(std::move(name)), most_bytes_(most_bytes), visit_(std::move(visit)) {}

  void Feed(std::string_view piece);
  void Finish() { EndLine(); }

 private:
  void EndLine();

  std::string name_;
  std::size_t most_bytes_;
  Visitor visit_;
  std::string line_;
  std::int64_t number_ = 0, begin_ = 0;
};

}  // namespace assay
