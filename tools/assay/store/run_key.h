// Everything that may decide a result. A stored result stands in for a new run when their keys are equal, and by no
// other rule.
#pragma once

#include "tools/assay/process/cards.h"

namespace assay {

// One fact about a file on which a build or a run has relied.
struct Dependency {
  enum class Kind {
    kContent,
    kSize,  // With its type.
    kType,  // File, folder or link, or that it is absent.
    kNames,
    kLink,
    kSourceType,   // As kType, but blind to what builds have made.
    kSourceNames,  // Likewise.
    kProgram,      // Which file the PATH gives for this name.
    kLayout,       // The tree's links, and the names of the libraries and packages that it provides.
    kBuild,        // That the config still has the build with this id.
  };
  Kind kind = Kind::kContent;
  std::string path;  // From the root if it lies inside, and else absolute.
  std::string version;

  auto operator<=>(const Dependency&) const = default;
};

Strings PathsOf(const std::vector<Dependency>& dependencies);

struct RunKey {
  // The gate's digest. Once a run has been observed whole, `reads` speak for its inputs, and this is only its
  // definition.
  std::string digest;
  bool reads_are_whole = false;
  Strings files;      // Each input outside git, as "SHA256 NAME".
  Strings variables;  // Each that the gate names or that steers a search for code, as "SHA256 NAME".
  CardDescription cards;
  bool strict = false;
  std::vector<Dependency> reads;  // A mutant's key has none.
  std::string change;             // For a mutant: its edit, and the settings under which it is tried.
  std::string host;               // As `--on` named it. Empty for this machine.

  std::string Hash() const;
  // In words, for a key with the same paths in `reads`. Empty when the two are equal.
  std::string DifferenceFrom(const RunKey& earlier) const;

  std::string Text() const;
  // Throws Refused for anything that Text did not write.
  static RunKey Parse(std::string_view text);
};

}  // namespace assay
