// One run of a framework that names only the tests which go wrong, and counts the rest in a summary, as Catch2 and
// doctest do on the console. A failed assertion may belong to a test that is allowed to fail, so the summary settles
// it.
#pragma once

#include "tools/assay/runners/findings.h"

namespace assay {

inline constexpr std::string_view kExpectedToFail = "expected to fail";

class SummedRun {
 public:
  struct Totals {
    std::int64_t passed = 0, failed = 0, skipped = 0;
    std::int64_t tolerated = 0;  // They failed, and are marked as tests that may.
  };

  SummedRun(std::string_view framework, Findings& findings) : framework_(framework), findings_(findings) {}

  void Start();
  bool is_open() const { return is_open_; }

  // Adds a line to what a test shows of a failed assertion.
  void Assertion(const std::string& test, std::string_view line);
  // `test` is empty if the log does not name it.
  void Skip(const std::string& test, std::string_view reason);
  void Tolerate(const std::string& test);

  void Sum(const Totals& totals);
  // Ends a run that gave no summary, if there is one.
  void Abandon();

  std::int64_t summaries() const { return summaries_; }
  std::int64_t abandoned() const { return abandoned_; }
  std::int64_t tolerated() const { return std::ssize(skipped_); }

 private:
  void FailThoseWithAssertions();
  void Reset();

  std::string_view framework_;
  Findings& findings_;
  std::map<std::string, std::string> assertions_;
  NameSet skipped_;
  std::int64_t nameless_skips_ = 0, summaries_ = 0, abandoned_ = 0;
  bool is_open_ = false;
};

// The number that stands before `word` in a summary such as "3 | 2 passed | 1 failed", or 0.
std::int64_t CountOf(std::string_view summary, std::string_view word);

}  // namespace assay
