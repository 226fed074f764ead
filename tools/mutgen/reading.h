// Which lines of a file the parser has read. A line that it has not may lack sites.
#pragma once

#include <set>

#include "tools/mutgen/cursor.h"

namespace assay::mutgen {

struct Source;

struct Errors {
  std::string first;
  std::vector<CXSourceLocation> places;
};
Errors ErrorsOf(CXTranslationUnit unit);

class Reading {
 public:
  Reading() = default;

  // Of a file that a unit includes so many times. After an error, nothing counts as read.
  Reading(CXTranslationUnit unit, CXFile file, const Source& source, std::size_t inclusions, const Errors& errors,
          bool clean);

  void Add(const Reading& other);

  // Whether a unit without an error saw it.
  bool Read(std::int64_t line) const { return line < std::ssize(lines_) && lines_[line] == kRead; }

  bool HasError(std::int64_t line) const { return error_lines_.contains(line); }

  // Whether errors cost it nothing: a unit without one saw every line that any unit did.
  bool Unharmed() const { return !lines_.empty() && std::ranges::count(lines_, kInDoubt) == 0; }

 private:
  enum State : std::uint8_t { kSkipped, kInDoubt, kRead };
  std::vector<State> lines_;
  std::set<std::int64_t> error_lines_;
};

// The lines that could hold a site and were not read.
std::vector<std::int64_t> UnreadCode(const Source& source, const Reading& reading);

}  // namespace assay::mutgen
