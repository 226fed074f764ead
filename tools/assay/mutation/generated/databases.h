// Finds the compilation databases that a project's builds write, in whichever folders, and joins them into one.
#pragma once

#include "tools/assay/sandbox/context.h"

namespace assay {

inline constexpr const char* kDatabaseName = "compile_commands.json";

// The text of each by its path, which serves only for messages.
using Databases = std::map<std::string, std::string>;

// Those that are ready in the working tree at `root`: the one of `[mutants] compile_commands`, or else that of build/
// along with those of the folders that the gates' builds name. None if the first is absent.
Databases DatabasesInTree(const Context& context, const fs::path& root, const Gates& gates);

struct BuiltCopy {
  std::unique_ptr<Sandbox> sandbox;  // The files stay as they are while it is open.
  fs::path root;
  Databases databases;
  std::string failure;  // Of the first build that failed, whose database may be missing.
};

// Runs the gates' builds in a scratch copy. Throws unless they write a database.
BuiltCopy BuildForDatabases(const Context& context, const fs::path& root, const Gates& gates);

// One database with the commands of all. Refuses one that is no JSON list.
std::string JoinDatabases(const Databases& databases);

}  // namespace assay
