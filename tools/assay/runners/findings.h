// What a log and its reports say, before it is weighed. A framework may tell of one test several times, and in several
// places; this keeps one entry for each. Memory grows with the number of tests, and not with the size of the log.
#pragma once

#include <map>

#include "tools/assay/base/text.h"

namespace assay {

// Tests of one name are told apart by the program or the larger test that they ran in.
struct TestId {
  TestId(std::string_view test, std::string_view ran_in = {}) : name(test), parent(ran_in == test ? "" : ran_in) {}
  TestId(const std::string& test) : name(test) {}
  TestId(const char* test) : name(test) {}
  auto operator<=>(const TestId&) const = default;

  std::string name, parent;
};

class Findings {
 public:
  // More than either is a gap.
  static constexpr std::size_t kMostTests = 5'000'000, kMostNameBytes = std::size_t{2} << 30;
  static constexpr std::size_t kMostAssertionBytes = 2000;

  struct Skipped {
    std::string reason;
    std::string alias;       // Another name by which an allowance may mean it: the line that was printed.
    std::int64_t count = 1;  // The tests that it stands for.

    bool SaysNothing() const { return reason.empty() && alias.empty(); }
  };

  // All that was said of one test. A failure outranks a skip, and a skip a pass.
  struct Test {
    bool passed = false, failed = false, unfinished = false;
    bool skipped_by_framework = false;  // And not only by a line that it printed.
    bool overheard = false;             // Only another framework's output in the log told of it, so it may be an echo.
    bool has_parts = false, has_failed_part = false;  // Other tests have it as their parent.
    bool has_measured_part = false;                   // One of them did not skip.
    std::int64_t unnamed_passes = 0;                  // Of tests inside it.
    double seconds = 0;
    std::string assertion;
    std::vector<Skipped> skips;
  };

  // True the first time for a test.
  bool Pass(const TestId& id, double seconds = 0);
  // The first assertion that is given stands.
  void Fail(const TestId& id, std::string_view assertion = {}, double seconds = 0);
  void Skip(const TestId& id, std::string_view reason, double seconds = 0);
  // The test printed this line, and its framework does not know that it skipped.
  void SkipPrinted(const TestId& id, std::string_view line, std::string_view reason);
  // `last_lines` stand for its assertion, should it count as failed.
  void Unfinished(const TestId& id, std::string_view last_lines = {});

  // A skip that no named test owns: a printed line, or tests that a summary only counts. `what` stands for a name.
  void SkipUnnamed(std::string_view what, std::string_view reason, std::int64_t count = 1);

  // A tool's summary counts skips. Only those beyond the ones that the framework names are added to them.
  void CountSkips(std::string_view tool, std::string_view line, std::int64_t count);
  // Forgets the unnamed skips that are in the output of tests as well, for a log that shows that output again.
  void DropEchoedSkips();

  // Something failed outside any one test.
  void Failure(std::string_view reason) { Note(failures, reason); }

  // Something that should have been shown was not.
  void Gap(std::string_view reason) { Note(gaps, reason); }

  // Takes in what a test printed. The tests found there become its parts. What fails there fails the test, and what
  // is missing there is a skip of the test. Taking in the same output twice changes nothing.
  void AbsorbInto(const TestId& id, const Findings& output);
  // Takes in output that belongs to no test. The tests found there can fail or skip, and their passes are not counted.
  void Overhear(const Findings& output);
  // Takes in the output of this runner's own tests.
  void Merge(const Findings& output);

  const std::map<TestId, Test>& tests() const { return tests_; }
  std::vector<Skipped> UnnamedSkips() const;  // In the order of their aliases.
  bool HasFailed(const TestId& id) const;
  bool AnyTestFailed() const { return any_test_failed_; }
  bool AnyFailure() const { return any_test_failed_ || !failures.empty(); }

  std::string command;  // The text of what ran, if that is known. A test that it filters out is no skip.
  std::int64_t unnamed_passes = 0;
  Strings failures, gaps;
  bool compile_error = false;  // A line reads like a compiler's, a linker's or a build tool's error.
  bool started = false;        // The runner announced tests, though it may have named none.
  bool load_error = false;     // A program or a module could not be started.

 private:
  void Add(const TestId& id, const Test& news);
  void AbsorbRemarks(const Findings& output);
  std::optional<Skipped> SkipsOnlyCounted() const;
  static void Note(Strings& notes, std::string_view text);

  std::map<TestId, Test> tests_;
  std::map<std::pair<std::string, std::string>, std::int64_t> unnamed_skips_;  // By alias and reason.
  std::map<std::string, Skipped> counted_skips_;                               // By tool.
  std::size_t name_bytes_ = 0;
  bool any_test_failed_ = false;
};

}  // namespace assay
