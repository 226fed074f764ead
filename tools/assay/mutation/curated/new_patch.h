// `assay mutate --new`: an edit in the working tree becomes a patch file. The edit itself stays where it is.
#pragma once

#include "tools/assay/mutation/curated/patch.h"

namespace assay {

// Where the patch of this name belongs. Refuses a name that is taken or is no name.
fs::path NewPatchFile(const Workspace& workspace, const Patch& header);

std::string PatchText(const Patch& header, const std::string& diff);

// Takes the name, gate, defect and kills from `header`. The edit is what is not staged, or else what is not committed,
// under `paths` if any are given; a new file counts only when `paths` holds it. An edit of tests is refused
// unless `paths` asks for it: it is most likely other work.
struct NewPatch {
  fs::path file;
  Strings edited;
};
NewPatch WriteNewPatch(const Workspace& workspace, const Patch& header, const Strings& paths);

}  // namespace assay
