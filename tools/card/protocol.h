// What the harness and the card library agree on: the variables that steer the library, and the journal that it writes.
#pragma once

#include <cstdint>

namespace card {

// The name under which the library finds the real driver, in its own folder.
inline constexpr const char* kDriverLink = "libassay-driver.so";

// A folder, in which each process that uses the card writes a journal of its own.
inline constexpr const char* kFolderVariable = "ASSAY_CARD_FOLDER";
inline constexpr const char* kJournalPrefix = "journal-";
// The name of the variable in which the test runner keeps the current test's name.
inline constexpr const char* kTestVariable = "ASSAY_CARD_TEST_VARIABLE";
// It makes the run strict.
inline constexpr const char* kSeedVariable = "ASSAY_CARD_SEED";
// Set when the harness has chosen PyTorch's allocator. stream_memory.h says what follows from that.
inline constexpr const char* kTorchVariable = "ASSAY_CARD_TORCH";
// "FIRST LAST". Only the sites with these numbers are disturbed, and they are written to the journal.
inline constexpr const char* kSitesVariable = "ASSAY_CARD_SITES";

// A journal is a row of entries. Each has five fields that end in a zero byte: a kind, a number and three texts. Zero
// bytes may follow the last.
enum class Entry {
  kCopied,          // The process has copied to, from or on the card.
  kKernel,          // Its id in this journal; its symbol, the file that it came from, and any text if that holds it.
  kLaunches,        // How often; the kernel's id, and the test.
  kPeakBytes,       // The most device memory that was allocated at one time.
  kSite,            // Its number; what it is, and the symbol of a kernel that is near it.
  kDefect,          // What was found, the symbols of the nearest kernels with spaces between them, and the test.
  kCannotBeStrict,  // Why the process could not be made strict at all.
  kNotStrict,       // Why a part of the process's work was not strict.
};

enum class Condition : std::uint64_t { kFill = 1, kGuards, kSharedMemory, kDelay };

// A site is one condition at one place, such as the allocations of one size or the launches of one kernel. Its number
// is the same in every run, and sorts the sites by their condition.
inline constexpr int kConditionShift = 60;
inline constexpr Condition ConditionOf(std::uint64_t site) { return static_cast<Condition>(site >> kConditionShift); }

}  // namespace card
