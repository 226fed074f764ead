// The source files of one language before and after a change. `assay kernels --since` reads the later side from the
// working tree and `verify` reads it from a commit, and both must come to the same conclusions.
#pragma once

#include <deque>
#include <map>

#include "tools/assay/tree/git.h"

namespace assay {

// The text of each entry. One that is too large to be a source is empty.
using ReadEntries = std::function<Strings(const Tree& entries)>;
ReadEntries FromGit(const Git& git);
ReadEntries FromDisk(const fs::path& root);

struct SourceSide {
  const Tree& tree;
  ReadEntries read;
};

using SourceFiles = std::map<std::string, std::string_view>;  // By path.

class SourceTexts {
 public:
  SourceTexts(const SourceSide& before, const SourceSide& after, bool (*wanted)(std::string_view path));
  SourceTexts(const SourceTexts&) = delete;

  const SourceFiles& before() const { return before_; }
  const SourceFiles& after() const { return after_; }

 private:
  void Add(const SourceSide& side, const Tree& entries, SourceFiles& files);

  std::deque<std::string> texts_;
  SourceFiles before_, after_;
};

// A kernel whose source, or something that it names, differs after the change.
struct EditedKernel {
  std::string name, file;
  std::int64_t line = 0;
  bool added = false;
  bool of_macro = false;  // It stands for the kernels that a macro of this name defines in the file.
  std::string sha256;     // Of all that it reaches.
};

// Those of `after` that differ from their namesakes in `before`. A kernel that only moved to another file does not.
std::vector<EditedKernel> DifferingKernels(const std::vector<EditedKernel>& before, std::vector<EditedKernel> after);

}  // namespace assay
