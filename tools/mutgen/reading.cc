#include "tools/mutgen/reading.h"

#include <span>

#include "tools/assay/base/regex.h"
#include "tools/mutgen/node.h"

namespace assay::mutgen {

Reading::Reading(CXTranslationUnit unit, CXFile file, const Source& source, std::size_t inclusions, bool clean) {
  std::vector<std::size_t> skips(source.lines.count() + 1);
  // clang_getSkippedRanges would give those of the first inclusion alone.
  const Owned<CXSourceRangeList*> skipped(clang_getAllSkippedRanges(unit), clang_disposeSourceRangeList);
  for (const CXSourceRange range : std::span(skipped->ranges, skipped->count)) {
    CXFile holder = nullptr;
    unsigned begin = 0, end = 0;
    clang_getFileLocation(clang_getRangeStart(range), &holder, nullptr, nullptr, &begin);
    if (clang_File_isEqual(holder, file) == 0) continue;
    clang_getFileLocation(clang_getRangeEnd(range), nullptr, nullptr, nullptr, &end);
    for (std::int64_t line = source.lines.At(begin) + 1; line < source.lines.At(end); ++line) ++skips[line];
  }
  for (const std::size_t count : skips) lines_.push_back(count >= inclusions ? kSkipped : clean ? kRead : kInDoubt);
}

void Reading::Add(const Reading& other) {
  lines_.resize(std::max(lines_.size(), other.lines_.size()), kSkipped);
  for (std::size_t i = 0; i < other.lines_.size(); ++i) lines_[i] = std::max(lines_[i], other.lines_[i]);
}

std::vector<std::int64_t> UnreadCode(const Source& source, const Reading& reading) {
  // Words, strings and braces alone, as in `extern "C" {` or `} else {`, give no operator anything to change.
  Regex mutable_code(R"([^\w\s"{};:]|\breturn\b)"), directive(R"(^\W*#)");
  std::vector<std::int64_t> unread;
  bool continued = false;
  for (std::int64_t line = 1; line <= source.lines.count(); ++line) {
    const std::string_view code =
        Trim(std::string_view(source.blanked).substr(source.lines.Start(line), source.lines.Text(line).size()));
    const bool in_directive = continued || directive.Search(code);
    continued = in_directive && Trim(source.lines.Text(line)).ends_with('\\');
    if (!in_directive && !reading.Read(line) && mutable_code.Search(code)) unread.push_back(line);
  }
  return unread;
}

}  // namespace assay::mutgen
