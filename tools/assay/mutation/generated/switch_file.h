// The switch file: a small file that every process of an instrumented program maps. The harness writes into it which
// mutant is on, and reads from it which sites were executed. The marks are there however the process ends.
#pragma once

#include "tools/assay/sandbox/sandbox.h"

namespace assay {

inline constexpr const char* kSwitchFileVariable = "ASSAY_BOARD";

// A site's slot is the index of its mark. The words before the first are the header.
using Slot = std::uint32_t;
inline constexpr Slot kCountAll = 0, kAllOff = 1, kFirstSlot = 8;

struct MutantSwitchFile {
  std::vector<std::uint32_t> words;

  // `arm` has the choice copied to the cards before main.
  static MutantSwitchFile Blank(Slot slots, Slot chosen, bool arm);
  // Throws NotMeasured when it has not the size that it was given.
  static MutantSwitchFile Parse(std::string_view bytes, Slot slots);
  std::string Bytes() const;
  SharedFile Shared() const { return {kSwitchFileVariable, Bytes()}; }

  std::uint32_t Hits(Slot slot) const { return words[slot]; }
  std::int64_t SitesReached() const;
  std::uint32_t unarmed() const;  // The units with device code that did not get the choice.
  bool armed() const { return unarmed() == 0; }
  bool read_back() const;  // Armed, and each unit still had it at exit, when its counts were fetched.
};

// Text for the top of a patched file: it silences the warnings that mutants cause, and keeps the lines' numbers.
std::string QuietPrologue();

// The same with the run time, which defines ASSAY_ON(slot) and, for constexpr functions, ASSAY_AT_RUN_TIME(slot) and
// ASSAY_AT_HOST_RUN_TIME(slot). A process without kSwitchFileVariable uses the file `stray`. `more` follows the run
// time.
std::string SwitchPrologue(Slot slots, bool device, const fs::path& stray, const std::string& more = "");

}  // namespace assay
