// Everything that may decide a result. A stored result stands in for a new run when their keys are equal, and by no
// other rule.
#pragma once

#include "tools/assay/process/cards.h"

namespace assay {

struct RunKey {
  std::string digest;  // Of the gate's definition and inputs.
  Strings files;       // Each input outside git, as "SHA256 NAME".
  CardDescription cards;
  Strings programs;        // Each built program that runs, as "SHA256 PATH". A mutant's key has none.
  std::string executable;  // The SHA-256 of the program that the command names.
  std::string change;      // For a mutant: its edit, and the settings under which it is tried.

  std::string Hash() const;
};

}  // namespace assay
