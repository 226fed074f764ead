// A change under audit, and the rules that look at it. A rule is one function and one row in audit.cc.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/config/config.h"
#include "tools/assay/tree/git.h"

namespace assay {

struct AuditedChange {
  const Git& git;
  Config before, after;
  Tree head;
  Git::Change files;
  std::string from, to;  // The commits.

  // Empty for a path that this side lacks. Refuses a file of more than 16 MiB.
  std::string Text(const Tree& side, const std::string& path) const;
  Strings Texts(const Tree& entries) const;

  // The changed paths that the patterns of either side match.
  Strings Changed(const Strings& patterns_before, const Strings& patterns_after) const;
};

struct Concern {
  std::string rule, subject, detail;
  Strings other_names;  // What else a PIN may name it by, or a PIN that stands on its line.
  bool loosens = true;  // False for a change that no rule can weigh, and a person must.

  // Set when the subject is a gate: the edit, in words that are the same for every gate that it reaches through a
  // default, a template or a matrix. Those gates share one finding.
  std::string edit;
};
using Concerns = std::vector<Concern>;

void AuditConfig(const AuditedChange& change, Concerns& concerns);
void AuditTests(const AuditedChange& change, Concerns& concerns);
void AuditWiring(const AuditedChange& change, Concerns& concerns);
void AuditMutants(const AuditedChange& change, Concerns& concerns);
void AuditKernels(const AuditedChange& change, Concerns& concerns);
void AuditFigures(const AuditedChange& change, Concerns& concerns);
void AuditTrust(const AuditedChange& change, Concerns& concerns);
void AuditCi(const AuditedChange& change, Concerns& concerns);

}  // namespace assay
