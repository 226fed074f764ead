// Turns a log of any size into clean lines, in constant memory.
#pragma once

#include <functional>

#include "tools/assay/base/text.h"

namespace assay {

// Drops terminal escapes, a BOM, trailing blanks, empty lines and a CI service's time stamps. A carriage return ends a
// line, since what follows it is shown from the first column.
class LineSplitter {
 public:
  // A longer line comes in overlapping pieces, of which all but the first start with "...".
  static constexpr std::size_t kMaxLine = 256 * 1024;

  explicit LineSplitter(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}
  void Add(std::string_view bytes);
  void Finish() { EndLine(); }

 private:
  enum class State { kText, kEscape, kControlSequence, kString };
  void Escaped(char c);
  void EndLine();

  std::function<void(std::string_view)> sink_;
  std::string line_;
  State state_ = State::kText;
};

// Whether the line is "FILE:LINE" and then `suffix`.
bool EndsLocated(std::string_view line, std::string_view suffix);

}  // namespace assay
