// What a gate's run leaves in a scratch copy. A test that fails may skip its clean-up, and what it leaves could fail
// the next run, which would look like a kill.
#pragma once

#include <set>

#include "tools/assay/sandbox/scratch.h"

namespace assay {

class Leftovers {
 public:
  // Notes what is there before the run.
  explicit Leftovers(const Scratch& scratch) : scratch_(scratch), before_(scratch.Products()) {}

  bool None() const { return scratch_.Products() == before_; }

  // Removes what the run has added, but for the products of a command that builds. Returns what else it has changed.
  std::set<std::string> Clear(const std::function<bool(const std::string& path)>& keep) const;

 private:
  const Scratch& scratch_;
  std::map<std::string, FileStat> before_;
};

}  // namespace assay
