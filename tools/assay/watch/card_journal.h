// What the card library has written in the processes of one run.
#pragma once

#include <map>

#include "tools/assay/base/files.h"
#include "tools/card/protocol.h"

namespace assay {

struct CardJournal {
  struct Launches {
    std::string symbol;
    std::string home;  // The program or library that the kernel came from. Empty when that is not known.
    std::string test;
    std::int64_t count = 0;
  };
  struct Site {
    std::string what;
    Strings symbols;  // Of the kernels near it.
  };
  struct Defect {
    std::string what;
    Strings symbols;
    std::string test;
  };

  bool has_copied = false;
  std::vector<Launches> launches;
  std::int64_t peak_bytes = 0;  // The sum over the processes.
  std::map<std::uint64_t, Site> sites;
  std::vector<Defect> defects;
  NameSet not_strict;

  bool used_card() const { return has_copied || !launches.empty(); }
};

// A process that was killed while it wrote leaves all its entries but the last.
CardJournal ReadCardJournal(const fs::path& folder);

// For an assay inside a watched gate: tells the outer one of this work, which its own library has not seen.
void PassOnUse(const CardJournal& journal, const fs::path& outer_folder);

}  // namespace assay
