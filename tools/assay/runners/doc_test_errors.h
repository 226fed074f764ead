// The compiler's errors in doc-tests. rustdoc prints them as they come, with no test's name, so their places say whose
// they are.
#pragma once

#include <map>

#include "tools/assay/base/regex.h"

namespace assay {

class DocTestErrors {
 public:
  void Line(std::string_view line);
  // The first error of each of these failed tests that has one. It forgets them all.
  std::map<std::string, std::string> ShareOut(const Strings& failed_tests);

 private:
  using Place = std::pair<std::string, std::int64_t>;  // A file and a line.

  Regex place_{R"(^ *--> (.+):(\d+):\d+$)"};
  Regex test_{R"(^(.+?) - .*\(line (\d+)\)$)"};
  std::string headline_;  // Of the error whose place comes next.
  std::map<Place, std::string> errors_;
};

}  // namespace assay
