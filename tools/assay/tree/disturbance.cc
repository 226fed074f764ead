#include "tools/assay/tree/disturbance.h"

#include <algorithm>

namespace assay {
namespace {

NameSet AsSet(const Strings& paths) { return {paths.begin(), paths.end()}; }

}  // namespace

TreeWatch::TreeWatch(const Workspace& workspace, const Snapshot& before)
    : workspace_(workspace),
      before_(before),
      inputs_(workspace.config(), before.tree),
      made_by_earlier_runs_(AsSet(workspace.Created())),
      new_files_(workspace, before) {}

bool TreeWatch::IsEdited(const std::string& path, const DiskFile& file) const {
  const std::string on_disk = workspace_.root().native() + "/" + path;
  const std::optional<FileStat> stat = Lstat(on_disk);
  if (!stat) {
    return true;
  }
  const bool same_times = *stat == file.stat;
  if (same_times && !WithinTick(file.stat, before_.taken_ns)) {
    return false;
  }
  const bool may_be_rewritten = stat->mode == file.stat.mode && made_by_earlier_runs_.contains(path);
  const bool content_decides = same_times || may_be_rewritten;
  return !content_decides || BlobIdOfFile(before_.algorithm, on_disk, *stat) != file.raw_id;
}

bool TreeWatch::IsEdited(const Entry& entry) const {
  if (const auto own = before_.files.find(entry.path); own != before_.files.end()) {
    return IsEdited(own->first, own->second);
  }
  const std::string folder = entry.path + "/";  // A submodule is edited when any file in it is.
  const auto end = before_.files.end();
  for (auto file = before_.files.lower_bound(folder); file != end && file->first.starts_with(folder); ++file) {
    if (IsEdited(file->first, file->second)) {
      return true;
    }
  }
  return false;
}

Strings TreeWatch::EditedInputs(const Gate& gate) const {
  Strings edited;
  for (const Entry* entry : inputs_.Of(gate)) {
    if (IsEdited(*entry)) {
      edited.push_back(entry->path);
    }
  }
  return edited;
}

Tree TreeWatch::Edited() const {
  Tree edited;
  std::ranges::copy_if(before_.tree, std::back_inserter(edited),
                       [this](const Entry& entry) { return IsEdited(entry); });
  return edited;
}

Strings TreeWatch::Created() {
  const std::scoped_lock lock(new_files_mutex_);
  const Strings created = new_files_.Look();
  workspace_.NoteCreated(created);
  return created;
}

}  // namespace assay
