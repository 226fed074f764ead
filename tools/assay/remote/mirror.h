// Another machine's working tree, as this host keeps it.
//
// To the sandbox here, the mirror is the user's tree: gates with nothing to build run in it, and the kept copies lie in
// its `.assay`. Every file is checked against the listing before anything runs. Ignored files that someone put here,
// such as models or a Python environment, stay, just as they do in the user's own tree.
#pragma once

#include "tools/assay/remote/listing.h"
#include "tools/assay/remote/pieces.h"
#include "tools/assay/sandbox/slot.h"

namespace assay {

class Mirror {
 public:
  // Takes the mirror of this name, or a numbered sibling while another connection has it.
  Mirror(const fs::path& project, const std::string& name);

  const fs::path& root() const { return slot_.path(); }
  // The project's first mirror, in which its user puts what does not travel.
  fs::path first() const { return root().parent_path() / "tree"; }
  fs::path Beside(const char* suffix) const { return root().native() + suffix; }
  const std::string& listing_id() const { return kept_.id; }

  // Takes the changes to the last listing, or to none, and removes the files that have left it.
  void Relist(const ListingChanges& changes, bool from_nothing, Algorithm algorithm);

  // These paths, and Python environments, are the user's: they are no strays, and other mirrors link to the first's.
  void Lend(const Strings& paths);

  struct Survey {
    Strings wanted;  // Listed files that are absent or differ.
    Strings strays;  // What is here and is not listed. The path of a folder ends in a slash.
  };
  Survey Look();

  // Removes the files among `strays`, and returns what the folders among them hold.
  Strings Sweep(const Strings& strays) const;
  void Put(const Piece& piece);

  // Throws NotMeasured unless every listed file is here.
  Snapshot Finish();

 private:
  void Remove(const std::string& path) const;
  bool IsLent(const std::string& path) const;

  const Slot slot_;
  KeptListing kept_ = ReadListing(Beside(".listing"));
  NameSet lent_;
  Snapshot found_;  // By the latest look.
  bool must_look_ = true;
};

}  // namespace assay
