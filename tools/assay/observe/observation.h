// What a build or a run did with files, as the kernel reported it.
//
// This is plain data, with no idea of a project or a gate, so that an outer assay can gather it for an inner one.
#pragma once

#include <map>

#include "tools/assay/base/files.h"
#include "tools/assay/base/started_program.h"

namespace assay {

// What was done with a file. These are bits.
struct Use {
  static constexpr unsigned kSought = 1;  // Only whether it exists, and as what, could matter.
  static constexpr unsigned kSized = 2;   // Its size could matter too.
  static constexpr unsigned kRead = 4;
  static constexpr unsigned kExecuted = 8;
  static constexpr unsigned kListed = 16;
  static constexpr unsigned kFollowed = 32;  // It is a link on the way to another file.
  static constexpr unsigned kWritten = 64;   // Or removed.
  static constexpr unsigned kAppended = 128;
  static constexpr unsigned kOnlyMoved = 256;  // It counts as read because it was renamed, and nothing opened it.

  static constexpr unsigned kContent = kRead | kExecuted;
};

struct SeenFile {
  std::string path;   // Absolute, with no link in it but perhaps its last name.
  FileStat before;    // When it was first met. All zero if it was absent.
  unsigned uses = 0;  // Those that met it as it was then: all up to the first write.
  bool executed = false;
  int writer = -1;    // The step that wrote it last.
  std::string names;  // For a folder that was listed: NamesVersion at that time.
  NameSet loaders;    // For a shared library: the programs that opened it.

  bool existed() const { return before.mode != 0; }
  bool written() const { return writer >= 0; }
};

enum class Role {
  kScript,     // The command itself, with all that it starts and that has no step of its own.
  kMake,       // It decides by times alone which recipes to run.
  kNinja,      // It also runs a recipe again when the recipe's command has changed.
  kCargo,      // Likewise.
  kConfigure,  // CMake, when it writes a build folder.
  kRecipe,     // What make, Ninja or cargo starts, or a compiler that a script does.
};

inline bool IsScheduler(Role role) { return role == Role::kMake || role == Role::kNinja || role == Role::kCargo; }

// A process and those below it, taken as one: whatever it wrote may depend on whatever it read.
struct Step {
  Role role = Role::kScript;
  int parent = -1;               // It comes earlier in the list.
  std::string arguments;         // Of a configure step.
  std::map<int, unsigned> uses;  // By index of file. Reading back its own writing is left out.
};

struct Observation {
  std::vector<SeenFile> files;
  std::vector<Step> steps = {Step()};
  std::vector<StartedProgram> started;
  // Why files may have been used unseen. An observation with a gap never shows that something was not read.
  std::string gap;
  bool reached_network = false;  // Another machine may have had a say in the result.
  NameSet ring_users;            // The programs that may have opened files unseen, through io_uring.
  // Each folder in which git was asked for files or commits, and the top of the repository that it was in, if any.
  std::map<std::string, std::string> git_inquiries;

  bool complete() const { return gap.empty(); }
};

std::string Serialize(const Observation& observation);
// Throws Refused for any other text.
Observation ParseObservation(std::string_view text);

// A hash of the names in a folder, less those of the caches that tools leave there.
std::string NamesVersion(const fs::path& folder);

// The last name of a path.
inline std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }
inline bool IsLibrary(std::string_view path) { return path.ends_with(".so") || Contains(BaseName(path), ".so."); }

}  // namespace assay
