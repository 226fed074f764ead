// Rust's panics in what tests print. A panic in another thread does not fail a test, and reads the same whether the
// test overlooked it or checked for it. So the source of such a test decides.
#pragma once

#include "tools/assay/base/files.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/runners/findings.h"

namespace assay {

struct Panic {
  std::string thread;
  std::string text;  // The place, and the first lines of the message.
};

class PanicLog {
 public:
  void Line(std::string_view line);
  // The next line is no part of a message.
  void Interrupt() { lines_left_ = 0; }
  std::vector<Panic> Take();

 private:
  Regex start_{R"(thread '(.*?)'(?: \(\d+\))? (panicked at .*))"};
  std::vector<Panic> panics_;
  int lines_left_ = 0;
};

// The assertion of a test that failed with these panics.
std::string Describe(const std::vector<Panic>& panics);

// The panics of other threads in tests that passed and have no `should_panic`.
class StrayPanics {
 public:
  // Takes the line by which scripts/ name the folder of the tests that follow. Returns whether it is that line.
  bool ReadFolder(std::string_view line);
  void Add(const TestId& test, const std::vector<Panic>& panics);

  // Makes each test a skip unless its function looks for an error.
  void Finish(Findings& findings) const;

 private:
  std::string folder_;
  std::map<std::string, std::map<TestId, std::string>> by_folder_;
};

// The reason of the skip that a panic in another thread gives.
std::string AsSkipReason(const Panic& panic);

}  // namespace assay
