#include "tools/assay/sandbox/slot.h"

namespace assay {

Slot::Slot(const fs::path& state, const std::string& name, double wait_s) {
  fs::create_directories(ScratchFolder(state));
  const fs::path folder = fs::canonical(ScratchFolder(state));  // Observed paths have no links in them.
  for (int sibling = 0; !lock_; ++sibling) {
    path_ = folder / (sibling == 0 ? name : fmt::format("{}-{}", name, sibling));
    try {
      lock_.emplace(path_.native() + ".lock").Lock("a scratch copy", sibling == 0 ? wait_s : 0, [](const std::string&) {
      });
    } catch (const NotMeasured&) {
      lock_.reset();
    }
  }
}

}  // namespace assay
