#include "tools/mutgen/reading.h"

#include <span>

#include "tools/assay/base/regex.h"
#include "tools/mutgen/node.h"

namespace assay::mutgen {

namespace {

// 0 for a place in another file.
std::int64_t LineIn(CXFile file, const Source& source, CXSourceLocation place) {
  CXFile holder = nullptr;
  unsigned offset = 0;
  clang_getFileLocation(place, &holder, nullptr, nullptr, &offset);
  return clang_File_isEqual(holder, file) != 0 ? source.lines.At(offset) : 0;
}

}  // namespace

Errors ErrorsOf(CXTranslationUnit unit) {
  Errors errors;
  for (unsigned i = 0; i < clang_getNumDiagnostics(unit); ++i) {
    const Owned<CXDiagnostic> diagnostic(clang_getDiagnostic(unit, i), clang_disposeDiagnostic);
    if (clang_getDiagnosticSeverity(diagnostic.get()) < CXDiagnostic_Error) continue;
    if (errors.places.empty())
      errors.first = Take(clang_formatDiagnostic(diagnostic.get(), CXDiagnostic_DisplaySourceLocation));
    errors.places.push_back(clang_getDiagnosticLocation(diagnostic.get()));
  }
  return errors;
}

Reading::Reading(CXTranslationUnit unit, CXFile file, const Source& source, std::size_t inclusions,
                 const Errors& errors, bool clean) {
  for (const CXSourceLocation place : errors.places) error_lines_.insert(LineIn(file, source, place));
  std::vector<std::size_t> skips(source.lines.count() + 1);
  // clang_getSkippedRanges would give those of the first inclusion alone.
  const Owned<CXSourceRangeList*> skipped(clang_getAllSkippedRanges(unit), clang_disposeSourceRangeList);
  for (const CXSourceRange range : std::span(skipped->ranges, skipped->count)) {
    const std::int64_t last = LineIn(file, source, clang_getRangeEnd(range));
    for (std::int64_t line = LineIn(file, source, clang_getRangeStart(range)) + 1; line < last; ++line) ++skips[line];
  }
  for (const std::size_t count : skips) lines_.push_back(count >= inclusions ? kSkipped : clean ? kRead : kInDoubt);
}

void Reading::Add(const Reading& other) {
  lines_.resize(std::max(lines_.size(), other.lines_.size()), kSkipped);
  for (std::size_t i = 0; i < other.lines_.size(); ++i) lines_[i] = std::max(lines_[i], other.lines_[i]);
  error_lines_.insert(other.error_lines_.begin(), other.error_lines_.end());
}

std::vector<std::int64_t> UnreadCode(const Source& source, const Reading& reading) {
  Regex directive(R"(^\W*#)");
  Regex structure(R"(^(?:[\s{};:]++|(?:else|do|try|break|continue|default|public|protected|private)\b)"
                  R"(|extern\s*"_*"|namespace\b[\w\s:]*+)*+$)");
  std::vector<std::int64_t> unread;
  bool continued = false;
  for (std::int64_t line = 1; line <= source.lines.count(); ++line) {
    const std::string_view code =
        Trim(std::string_view(source.blanked).substr(source.lines.Start(line), source.lines.Text(line).size()));
    const bool in_directive = continued || directive.Search(code);
    continued = in_directive && Trim(source.lines.Text(line)).ends_with('\\');
    if (!in_directive && !reading.Read(line) && !structure.Search(code)) unread.push_back(line);
  }
  return unread;
}

}  // namespace assay::mutgen
