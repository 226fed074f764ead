// Which step made each file that has been built in one place, and what that step relied on.
#pragma once

#include <deque>
#include <unordered_map>

#include "tools/assay/sandbox/versions.h"

namespace assay {

// A step of some earlier build or run.
struct KnownStep {
  Role role = Role::kScript;
  std::shared_ptr<KnownStep> parent;
  std::string build;  // The id of the build that it was part of.
  std::string arguments;
  std::vector<std::uint32_t> needs;      // Sorted ids of dependencies.
  std::vector<std::uint32_t> passed_on;  // Those of them that may also shape what the steps below it do.

  // Whether it runs a recipe again when the recipe's command has changed.
  bool tracks_commands() const { return role == Role::kNinja || role == Role::kCargo; }
};
using StepPointer = std::shared_ptr<KnownStep>;

struct Product {
  StepPointer step;
  std::string stat;     // As the step left it.
  std::string version;  // The same, or a hash for a file that is often written again with the same bytes.
};

// What is remembered of a build as a whole.
struct KnownBuild {
  std::string command;
  Env variables;     // With hashes for values.
  StepPointer root;  // Of its latest run.
};

class StepGraph {
 public:
  std::uint32_t Intern(const Dependency& dependency);
  const Dependency& dependency(std::uint32_t id) const { return dependencies_[id]; }
  std::size_t dependencies() const { return dependencies_.size(); }
  // Null when no step is known to have made the file.
  const Product* Find(const std::string& path) const;

  std::map<std::string, Product> products;   // By path, as a Dependency has it.
  std::map<std::string, KnownBuild> builds;  // By id.
  NameSet discarded;                         // Products that were removed as stale, and have not been made since.

  std::string Text() const;
  // Throws Refused for anything that Text did not write.
  static StepGraph Parse(std::string_view text);

 private:
  std::deque<Dependency> dependencies_;
  std::unordered_map<std::string, std::uint32_t> ids_;
};

}  // namespace assay
