#include "tools/assay/mutation/generated/python_reach.h"

#include <algorithm>
#include <ranges>

namespace assay {

void ProbeMarks::Add(std::string_view marks) {
  for (std::string_view line : Split(marks, '\n')) {
    const std::optional<ProbeNumber> probe = ConsumeNumber(line);
    if (probe && Consume(line, " ")) {
      tests_[*probe].emplace(line);
    }
  }
}

bool ProbeMarks::Reaches(std::string_view test, ProbeNumber probe) const {
  return IsReached(probe) && tests_.at(probe).contains(test);
}

bool ProbeMarks::IsReachedOutsideTests(ProbeNumber probe) const { return Reaches("", probe); }

Strings ProbeMarks::TestsOf(ProbeNumber probe) const {
  Strings tests;
  if (IsReached(probe)) {
    std::ranges::remove_copy(tests_.at(probe), std::back_inserter(tests), std::string());
  }
  return tests;
}

bool ProbeMarks::IsReached(const ProbedFile& file) const {
  return std::ranges::any_of(std::views::values(file.probes), [this](ProbeNumber probe) { return IsReached(probe); });
}

bool ProbeMarks::AgreesWith(const ProbeMarks& other, const Strings& tests, const ProbedFile& file) const {
  for (const ProbeNumber probe : std::views::values(file.probes)) {
    const auto agrees = [&](const std::string& test) { return Reaches(test, probe) == other.Reaches(test, probe); };
    if (!std::ranges::all_of(tests, agrees)) {
      return false;
    }
  }
  return true;
}

}  // namespace assay
