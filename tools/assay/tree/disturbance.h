// What has happened to the working tree since a snapshot.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

struct Disturbance {
  // Entries that were written, touched or removed. Times count as well as content, since an edit that was undone again
  // may have been compiled. A file that an earlier run created may be written again with the same bytes.
  Tree edited;
  Strings created;  // New files that are neither ignored nor declared outputs.
};

Disturbance DisturbanceSince(const Workspace& workspace, const Snapshot& before);

}  // namespace assay
