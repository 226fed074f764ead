#include "tools/assay/tree/disturbance.h"

#include "tools/assay/tree/inputs.h"

namespace assay {

Disturbance DisturbanceSince(const Workspace& workspace, const Snapshot& before) {
  Disturbance found;
  const Strings made_by_runs = workspace.Created();
  for (const auto& [path, file] : before.files) {
    const std::string full = workspace.root().native() + "/" + path;
    const std::optional<FileStat> stat = Lstat(full);
    if (stat == file.stat && !WithinTick(file.stat, before.taken_ns)) {
      continue;
    }
    const bool by_content = stat == file.stat || (stat && stat->mode == file.stat.mode && Has(made_by_runs, path));
    if (by_content && BlobIdOfFile(before.algorithm, full, *stat) == file.raw_id) {
      continue;
    }
    if (const Entry* holder = before.Holder(path)) {
      found.edited.push_back(*holder);
    }
  }

  const Outputs outputs(workspace.config());
  const Strings redirections = workspace.Redirections();
  const std::string others = workspace.git().Run({"ls-files", "-z", "--others", "--exclude-standard"});
  for (std::string_view path : Split(others, '\0')) {
    if (path.ends_with('/')) {
      path.remove_suffix(1);
    }
    const bool known = before.Holder(path) != nullptr || Has(before.written, path) || Has(redirections, path);
    if (!known && !IsOwnPath(path) && !outputs.Has(path)) {
      found.created.emplace_back(path);
    }
  }
  return found;
}

}  // namespace assay
