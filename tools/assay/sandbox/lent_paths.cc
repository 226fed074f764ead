#include "tools/assay/sandbox/lent_paths.h"

#include "tools/assay/sandbox/execute.h"

namespace assay {

NameSet LentPaths(const Workspace& workspace) {
  NameSet paths(workspace.config().mutants.share.begin(), workspace.config().mutants.share.end());
  for (const Gate& gate : workspace.config().gates) {
    for (const OutsideFile& file : gate.files) {
      const fs::path path = ExpandVariables(file.path, GateEnv(gate, {workspace.root()}));
      if (path.is_relative() && !path.empty()) {
        paths.emplace(Trim(path.lexically_normal().native(), "/"));
      }
    }
  }
  paths.erase(".");
  return paths;
}

Strings PythonEnvironments(const fs::path& folder) {
  Strings names = ListFolder(folder);
  std::erase_if(names, [&](const std::string& name) { return !Stat(folder / name / "pyvenv.cfg"); });
  return names;
}

}  // namespace assay
