// How users name tests, in `allow_skip`, `require_tests` and `Kills`. A `*` stands for any text. A name stands for all
// its cases in brackets too, and pytest's name of a file or a class stands for every test in it.
//
// A large suite has thousands of patterns and as many tests, so a test is not tried against each: a plain name is
// looked up, and a pattern with `*` is found by a piece of its literal text.
#pragma once

#include <map>

#include "tools/assay/base/text.h"

namespace assay {

class TestPatterns {
 public:
  explicit TestPatterns(const Strings& written);

  // The places of the patterns that name this test. One may come twice.
  std::vector<std::size_t> Naming(std::string_view test) const;

 private:
  using Places = std::map<std::string, std::vector<std::size_t>, std::less<>>;
  void AddNaming(std::string_view name, std::vector<std::size_t>& places) const;

  Strings dotted_;
  Places names_, containers_, patterns_by_piece_;
  std::set<std::size_t> piece_sizes_;
};

// For one pattern and one test.
bool NamesTest(std::string_view written, std::string_view test);

// Whether the whole text matches a pattern in which only `*` is special.
bool MatchesStars(std::string_view pattern, std::string_view text);

// pytest's "tests/a.py::Suite::test[x]" as assay spells it, "tests.a.Suite.test[x]". Other names are unchanged.
std::string DottedName(std::string_view id);

}  // namespace assay
