// Perl-compatible regular expressions over bytes.
#pragma once

#include <memory>

#include "tools/assay/base/text.h"

namespace assay {

// Holds its own match state, so give each thread its own.
class Regex {
 public:
  explicit Regex(const std::string& pattern);  // Throws Refused, saying what is wrong with it.
  Regex(Regex&&) noexcept;
  ~Regex();

  // Throws NotMeasured when the search needs more than its limit of steps.
  bool Search(std::string_view text, std::size_t from = 0);

  // Of the last search that matched. A group that took no part is empty.
  std::string_view Group(std::size_t index) const;
  std::string_view Named(const char* name) const;  // Empty too if the pattern has no such group.
  std::size_t End() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
