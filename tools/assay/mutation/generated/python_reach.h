// Which tests reach which probes, from the marks that runners/scripts/python_reach.py wrote during a run.
#pragma once

#include "tools/assay/mutation/generated/python_sites.h"

namespace assay {

// The gate's processes find the file for their marks in this variable.
inline constexpr const char* kMarksVariable = "ASSAY_PYTHON_MARKS";

class ProbeMarks {
 public:
  // Takes in lines of "PROBE TEST", and passes over any others.
  void Add(std::string_view marks);

  bool IsReached(ProbeNumber probe) const { return tests_.contains(probe); }
  bool IsReached(const ProbedFile& file) const;  // Any probe of it.
  // In a fixture, during collection, or by a process that was not told of the test. Any test may then depend on it.
  bool IsReachedOutsideTests(ProbeNumber probe) const;
  // Those whose own body reaches it, in the order of their names.
  Strings TestsOf(ProbeNumber probe) const;
  // Whether each of these tests reaches the same probes of the file in both.
  bool AgreesWith(const ProbeMarks& other, const Strings& tests, const ProbedFile& file) const;

 private:
  bool Reaches(std::string_view test, ProbeNumber probe) const;

  std::map<ProbeNumber, NameSet> tests_;  // The empty name stands for what is outside tests.
};

}  // namespace assay
