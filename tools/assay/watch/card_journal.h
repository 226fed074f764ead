// What the card library has written in the processes of one run.
#pragma once

#include <map>

#include "tools/assay/base/files.h"
#include "tools/card/protocol.h"

namespace assay {

inline constexpr std::size_t kMostTestsOfAKernel = 100;

struct CardJournal {
  struct Kernel {
    std::string symbol;
    std::string home;         // The program or library that it came from. Empty when that is not known.
    bool is_in_home = false;  // The file holds the kernel, and did not just load it from elsewhere.
    auto operator<=>(const Kernel&) const = default;
  };
  struct Launches {
    std::int64_t count = 0;
    NameSet tests;  // At most kMostTestsOfAKernel.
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
  std::map<Kernel, Launches> launches;
  std::int64_t peak_bytes = 0;  // The sum over the processes.
  std::map<std::uint64_t, Site> sites;
  std::vector<Defect> defects;
  NameSet not_strict;
  std::string cannot_be_strict;

  bool used_card() const { return has_copied || !launches.empty(); }
};

// Throws NotMeasured for a journal that the program has written over.
CardJournal ReadCardJournal(const fs::path& folder);

// For an assay inside a watched gate: tells the outer one of this work, which its own library has not seen.
// `has_lost_strictness` says that the outer run is strict, and this one was not.
void PassOnUse(const CardJournal& journal, bool has_lost_strictness, const fs::path& outer_folder);

}  // namespace assay
