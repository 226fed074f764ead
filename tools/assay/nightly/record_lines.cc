#include "tools/assay/nightly/record_lines.h"

namespace assay {

void RecordLines::Feed(std::string_view piece) {
  for (std::size_t end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
    line_ += piece.substr(0, end + 1);
    EndLine();
    piece.remove_prefix(end + 1);
  }
  line_ += piece;
  if (line_.size() > most_bytes_) {
    throw Refused(fmt::format("{} has a line of more than {} MiB", name_, most_bytes_ / kMiB));
  }
}

void RecordLines::EndLine() {
  std::string_view text = line_;
  if (++number_ == 1) {
    RefuseUtf16(text, name_);
    text = WithoutBom(text);
  }
  text = Trim(text);
  const std::int64_t end = begin_ + std::ssize(line_);
  if (!text.empty()) {
    visit_({text, number_, begin_, end});
  }
  begin_ = end;
  line_.clear();
}

}  // namespace assay
