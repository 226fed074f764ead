// A JUnit file that is true at every moment of a run, at a cost for each result that does not grow with the run.
//
// The file starts with an error for each item. A result is written over the closing tags, the counts at the top are
// rewritten in their place, and only then is the item's error blanked out. So a writer that dies between any two steps
// leaves no success. After the last result, the file is replaced by a tidy one in the order of the items.
#pragma once

#include <map>

#include "tools/assay/nightly/junit.h"

namespace assay {

class JunitProgress {
 public:
  JunitProgress(fs::path file, const Strings& items);
  // Once for each item.
  void Add(const Result& result, const TestRecords& tests = {});

 private:
  struct Span {
    std::size_t at, size;
  };
  std::string PaddedHead() const;
  void WriteAt(std::size_t at, std::string_view bytes) const;
  void ReplaceInFile(std::size_t index);
  void WriteTidy() const;

  fs::path file_;
  Fd fd_;  // Closed for a pipe or a device, which gets only the last, tidy text.
  std::map<std::string, std::size_t> index_of_item_;
  Strings texts_;            // The XML of each item.
  std::vector<Span> spans_;  // One for each item.
  std::size_t tail_at_ = 0;
  JunitTotals totals_;
  NameSet awaited_;
};

}  // namespace assay
