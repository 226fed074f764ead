#include "tools/assay/base/companions.h"

#include "tools/assay/base/process.h"

namespace assay {

fs::path OwnFolder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::optional<fs::path> FindCompanion(const std::string& name) {
  const Env search = {{"PATH", OwnFolder().native() + ":" + Lookup(CurrentEnv(), "PATH")}};
  return FindProgram(name, search, ".");
}

}  // namespace assay
