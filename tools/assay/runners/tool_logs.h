// Reports that a sanitizer, compute-sanitizer or valgrind wrote to a file and not to the log. A path for them may be
// set in a variable, a script, a test's properties or the program itself, so they are looked for among all the files
// that the run was seen to write, and known by their first line.
#pragma once

#include "tools/assay/base/files.h"
#include "tools/assay/runners/line_rules.h"

namespace assay {

struct WrittenFile {
  fs::path path;
  std::int64_t from = 0;  // What comes before was there already.
};

// Adds the first error of each such file to the failures.
void ReadToolLogs(const std::vector<WrittenFile>& files, LineRules& rules, Findings& findings);

}  // namespace assay
