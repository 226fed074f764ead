// `assay prove`: the change itself is the mutant. Its tests must pass with it, and fail on the base's other files.
#pragma once

#include "tools/assay/mutation/tester.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// A change, as `prove` needs it.
struct ChangeToProve {
  std::string base;  // The commit at which it began.

  Tree tests;  // The files in which it adds or edits tests.
  // What turns the snapshot into the old code under the new tests. Throws NotMeasured when that cannot be had.
  std::function<Overlay()> old_code;
};

// The working tree's change since its history left `revision`.
ChangeToProve ChangeSince(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision);

// Unless the user has `named` the gates, it tries only those whose inputs hold a changed test file. If any of them is
// then proved, those that pass on both sides are left out, since the change's tests are not theirs.
std::vector<records::FailFirst> Prove(const Context& context, const ChangeToProve& change, Gates gates, bool named);

}  // namespace assay
