// The spill ratchet: a committed file of the spills and stack that each kernel may have. A kernel that is not in it may
// have none. `assay audit` holds its numbers down, and knows each by the words on its line, hence the mangled names.
#pragma once

#include <map>

#include "records/trust_kinds.h"
#include "tools/assay/base/text.h"

namespace assay {

class SpillRatchet {
 public:
  SpillRatchet() = default;
  SpillRatchet(std::string_view text, const std::string& file);  // Refuses a bad one, with its line.

  // Sets `over_ratchet`. Returns whether any allowance could be lower.
  bool Mark(std::vector<records::KernelStatus>& kernels) const;

  // Takes the kernels' figures as the allowances of their architectures. Those of other architectures stay.
  void Update(const std::vector<records::KernelStatus>& kernels);

  // The user's comments stand above the table or the kernel that they were above or beside, while that is there.
  std::string Text() const;

 private:
  struct Allowance {
    std::int64_t spills = 0, stack_bytes = 0;
  };
  using Place = std::pair<std::string, std::string>;  // An architecture and a kernel. Either may be empty.

  void ReadComments(std::string_view text, const std::map<std::int64_t, Place>& places);
  std::string CommentsAt(const Place& place) const;

  std::map<std::string, std::map<std::string, Allowance>> by_arch_;
  std::map<Place, std::string> comments_;  // Those at the end of the file have no place.
};

}  // namespace assay
