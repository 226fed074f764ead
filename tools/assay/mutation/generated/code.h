// C, C++ and CUDA source as text: comments, literals and lines. Nothing here parses.
#pragma once

#include "tools/assay/base/text.h"
#include "tools/assay/mutation/generated/c_sources.h"

namespace assay {

// The same length, with comments made spaces and what is inside string and character literals made underscores.
std::string Blanked(std::string_view code);

// The same tokens on one line. Nothing when it holds a directive, or a token that spans lines.
std::optional<std::string> OnOneLine(std::string_view code);

class Lines {
 public:
  explicit Lines(std::string_view text);

  // Lines count from 1.
  std::int64_t At(std::size_t offset) const;
  std::int64_t count() const { return std::ssize(starts_) - 1; }
  std::size_t Start(std::int64_t line) const { return starts_[line - 1]; }
  std::string_view Text(std::int64_t line) const { return text_.substr(Start(line), starts_[line] - Start(line)); }

 private:
  std::string_view text_;
  std::vector<std::size_t> starts_;  // With the text's end last.
};

// "STEM-LINE-HASH". `edit` tells a file's sites apart.
std::string SiteId(const std::string& path, std::int64_t line, std::string_view edit);

// Any bytes as text that JSON keeps, one character for each, and back.
std::string BytesAsText(std::string_view bytes);
std::string TextAsBytes(std::string_view text);

}  // namespace assay
