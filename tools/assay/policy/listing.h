// A tree in few characters: enough to say later which files, or at least which folders, have changed.
//
// A listing lies in the payload, where the author cannot read it. So it spells out only the names that are public. Any
// other is listed under an alias, which keeps its folder and its file type and has a hash for the rest. A reader that
// has a file of that name can tell that it is the same.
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
  // `is_public` is asked about files, and about folders with their final slash.
  records::EvidenceTree List(std::size_t most, const std::function<bool(const std::string&)>& is_public);

  // The inputs that differ between the listed tree and this one. Folders end in a slash. `removed` has entries that
  // this tree lacks, and that an alias may stand for.
  Strings ChangedSince(const records::EvidenceTree& listing, const Inputs& inputs, const Tree& removed = {});

  // The entry of a file, or those below a folder.
  std::span<const Entry> Under(const std::string& path) const;

 private:
  const std::string& HashOf(const std::string& path);
  Strings Children(const std::string& folder) const;
  Strings ListedPaths(const records::EvidenceTree& listing, const Tree& removed) const;
  bool MayBeInput(const std::string& path, const Inputs& inputs) const;

  const Tree& tree_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace assay
