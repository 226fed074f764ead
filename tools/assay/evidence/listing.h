// A tree in few characters: enough to say later which files, or at least which folders, have changed.
#pragma once

#include <map>
#include <span>

#include "records/harness_kinds.h"
#include "tools/assay/tree/inputs.h"

namespace assay {

class Lister {
 public:
  explicit Lister(const Tree& tree) : tree_(tree) {}

  // Opens folders, the shallow and the small first, while there are at most `most` paths. "/" is the whole tree.
  records::EvidenceTree List(std::size_t most);

  // The inputs that differ between the listed tree and this one. Folders end in a slash.
  Strings ChangedSince(const records::EvidenceTree& listing, const Inputs& inputs);

 private:
  std::span<const Entry> Under(const std::string& path) const;
  const std::string& HashOf(const std::string& path);
  Strings Children(const std::string& folder) const;

  const Tree& tree_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace assay
