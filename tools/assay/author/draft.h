// The evidence that an author would hand in now, and what `verify` says of it.
//
// Nothing here decides whether a gate passes. A draft writes the block that `assay evidence` would, reads it back as a
// reviewer does, and asks `verify` about the working tree as a commit. It reads the store anew for each question, and
// runs no gate.
#pragma once

#include "tools/assay/author/work_commit.h"
#include "tools/assay/policy/verify_report.h"

namespace assay {

// The pull request that a block is for.
struct Destination {
  std::string body;
  std::string head;  // Its commit, for which the body's blocks may speak though the working tree has moved on.
};

struct Assessment {
  TrustedVerification found;  // Its head is "HEAD" where that has yet to be committed.
  Evidence evidence;
  bool uncommitted = false;
};

struct Posting {
  std::string block;  // Empty when there is no result to show.
  std::string body;
};

struct Conclusion {
  TrustedVerification found;
  VerifyReport report;
};

class Draft {
 public:
  // The workspace and the snapshot must outlive this object.
  Draft(const Workspace& workspace, const Snapshot& snapshot, std::optional<std::string> base);

  // Of the working tree, from the stored results alone.
  Assessment Assess(const std::optional<std::string>& key_file) const;

  // The same, beside the blocks that would stay in the body. Those that cannot be read are left out.
  Assessment Assess(const Destination& destination) const;

  // The body with a block that fits in it. The block shows the gates that were measured here on this content, and those
  // that lack evidence; a gate that needs none is no problem to report. Refuses when there is no room.
  Posting Compose(const Destination& destination, const std::optional<std::string>& key_file,
                  const Progress& remark) const;

  // What `verify` says of the pull request's head, given its body and the receipts in its comments. The report is no
  // pass while work is unpushed, whatever that head's evidence is.
  Conclusion Conclude(const Destination& posted, const Strings& comments) const;

  // The files that evidence depends on, and that the commit does not have as the working tree has them.
  Strings Unpushed(const std::string& commit) const;

 private:
  Evidence Stored() const;
  std::string WholeBlock(const Evidence& stored, const std::optional<std::string>& key_file) const;
  Assessment AssessText(const std::string& text, const std::string& own_block, const Evidence& stored) const;

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const std::optional<std::string> base_;
  const WorkCommit work_;
};

}  // namespace assay
