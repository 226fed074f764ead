#include "tools/assay/sandbox/open_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <cstring>

namespace assay {

OpenWatch::OpenWatch(fs::path root) : root_(std::move(root)), events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (!events_) {
    throw NotMeasured(fmt::format("cannot watch files: {}", std::strerror(errno)));
  }
}

void OpenWatch::Start(const Strings& paths) {
  for (const auto& item : paths_) {
    inotify_rm_watch(events_.get(), item.first);
  }
  paths_.clear();
  Opened();
  opened_.clear();
  for (const std::string& path : paths) {
    const int id = inotify_add_watch(events_.get(), (root_ / path).c_str(), IN_OPEN | IN_ONESHOT);
    if (id >= 0) {
      paths_.emplace(id, path);
    } else if (errno != ENOENT && errno != ENOTDIR) {
      throw NotMeasured(fmt::format("cannot watch {}: {}", path, std::strerror(errno)));
    }
  }
}

const NameSet& OpenWatch::Opened() {
  for (inotify_event event{}; read(events_.get(), &event, sizeof(event)) > 0;) {
    if ((event.mask & IN_OPEN) == 0) {
      continue;
    }
    for (auto [item, end] = paths_.equal_range(event.wd); item != end; ++item) {
      opened_.insert(item->second);
    }
  }
  return opened_;
}

}  // namespace assay
