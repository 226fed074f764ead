// Notes which of some files are opened. One watch serves many runs, because closing an inotify descriptor takes as long
// as a quick gate does.
#pragma once

#include <map>

#include "tools/assay/base/files.h"

namespace assay {

class OpenWatch {
 public:
  explicit OpenWatch(fs::path root);

  // Forgets what it has seen, and watches these files, given as paths from the root. An absent file is never opened.
  // Throws NotMeasured when the kernel allows no more watches.
  void Start(const Strings& paths);
  // The files that any process has opened since Start.
  const NameSet& Opened();

 private:
  fs::path root_;
  Fd events_;
  std::multimap<int, std::string> paths_;  // By inotify's id, which links to one file share.
  NameSet opened_;
};

}  // namespace assay
