// The presets in CMakePresets.json and the files that it includes, with what each inherits put in.
// CMakeUserPresets.json is not read, since other clones lack it.
#pragma once

#include <map>

#include "tools/assay/init/project_files.h"

namespace assay {

struct CmakePreset {
  std::string configure;
  std::string build;          // A build preset of it that makes every target, or empty.
  std::string test;           // A test preset of it, or empty.
  std::string configuration;  // For a generator that has several.
  std::string folder;         // From the root. Empty when it depends on the environment, or lies outside the tree.
  bool builds_in_tree = false;
  std::map<std::string, std::string> variables;
};

// The presets that this machine can use, with the best for a gate first. Refuses a file that is not valid, is larger
// than 4 MiB, or is nested more than 32 deep.
std::vector<CmakePreset> UsablePresets(const ProjectFiles& files);

}  // namespace assay
