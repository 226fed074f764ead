// Whether this process is strict, and at which sites.
#pragma once

#include <string_view>

#include "tools/card/kernels.h"

namespace card {

// The variables are read at the first call, which follows the start of CUDA, and so any fork.
bool IsStrict();
std::uint64_t StrictSeed();

// Ends strictness for this process, and says why in the journal, with an entry of that kind.
void EndStrictness(Entry kind, const std::string& why);
// A profiler would show the library's own work, and under compute-sanitizer a guard would make a stray access legal.
// This is told of each caller that asks the driver for its private interfaces, as such tools do when they start.
void NotePrivateCaller(const void* caller);

std::uint64_t Hash(std::string_view text, std::uint64_t start = 0);
std::uint64_t Mix(std::uint64_t a, std::uint64_t b);

class Site {
 public:
  // `place` is a hash of what the site is.
  Site(Condition condition, std::uint64_t place);

  std::uint64_t number() const { return number_; }
  bool is_disturbed() const;
  // Whether the harness is looking for a failure's cause, and does not know this pair yet.
  bool WantsDescription(const Kernel* near) const;
  void Describe(const std::string& what, const Kernel* near) const;

 private:
  std::uint64_t number_;
};

}  // namespace card
