// What a log and a report say, before it is weighed. Memory is bounded whatever is added.
#pragma once

#include <map>
#include <set>

#include "tools/assay/base/text.h"

namespace assay {

class Findings {
 public:
  // Names and details are kept up to this size in all: about 200,000 tests. More is a gap.
  static constexpr std::size_t kBudgetBytes = std::size_t{24} << 20;

  struct Skipped {
    std::string test;
    std::string part;  // The skipped test inside `test`, or another name for it. An allowance may name either.
    std::string detail;
    bool whole = true;  // False when the rest of `test` ran, so that its pass stands.
    bool operator<(const Skipped& other) const { return std::tie(test, part) < std::tie(other.test, other.part); }
  };

  // True the first time for a name.
  bool Pass(std::string_view test);
  void Fail(std::string_view test);
  void Skip(Skipped skip);
  void Unfinished(std::string_view test);

  // Something failed outside any one test.
  void Failure(std::string_view reason) { Note(failures, reason); }

  // Something that should have been shown was not.
  void Gap(std::string_view reason) { Note(gaps, reason); }

  // Takes in what was found in the output of one test, or with an empty name, in output that belongs to none.
  void Absorb(const std::string& test, const Findings& output);

  NameSet passed, failed, unfinished;
  NameSet passed_inside;  // GoogleTest's own tests, when another runner started it.
  std::set<Skipped> skipped;
  std::int64_t unnamed_passes = 0;
  Strings failures, gaps;
  bool compile_error = false;  // A line reads like a compiler's, a linker's or a build tool's error.
  bool started = false;        // The runner announced tests, though it may have named none.
  bool load_error = false;     // A program or a module could not be started.

 private:
  void AbsorbAsOneTest(const std::string& test, const Findings& output);
  bool Insert(NameSet& names, std::string_view name);
  bool Afford(std::size_t bytes);
  static void Note(Strings& notes, std::string_view text);

  std::size_t spent_ = 0;
};

}  // namespace assay
