// The small answers that outside oracles gave, which fixtures/oracles remakes, and the record of comparing with them.
#pragma once

#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "gates/support/gate.h"
#include "records/engine_kinds.h"

namespace gates {

inline std::string Golden(const std::string& name) { return SourceFolder() / "fixtures/goldens" / name; }

inline std::vector<std::string> Lines(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// Counts exact comparisons, and hands in their record when it ends. Comparing nothing is a failure.
class Tally {
 public:
  Tally(std::string subject, std::string against) : record_{std::move(subject), std::move(against)} {}
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally() noexcept(false) {
    EXPECT_GT(record_.compared, 0) << record_.subject;
    EXPECT_EQ(record_.wrong, 0) << record_.subject;
    records::Hand(record_);
  }

  template <class T>
  void Expect(const T& got, const T& wanted, const std::string& which) {
    constexpr int kMostShown = 3;
    ++record_.compared;
    if (got != wanted && ++record_.wrong <= kMostShown) {
      EXPECT_EQ(got, wanted) << record_.subject << ", " << which;
    }
  }

 private:
  records::ExactCheck record_;
};

}  // namespace gates
