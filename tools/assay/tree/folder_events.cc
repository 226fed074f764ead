#include "tools/assay/tree/folder_events.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace assay {
namespace {

std::size_t WatchesOfThisUser() {
  const std::string text = ReadStart("/proc/sys/fs/inotify/max_user_watches", 20);
  std::string_view rest = text;
  return static_cast<std::size_t>(ConsumeNumber(rest).value_or(0));
}

struct Event {
  int watch;
  std::uint32_t mask;
};

std::vector<Event> ReadEvents(int queue) {
  std::vector<Event> events;
  std::array<char, 16 * 1024> bytes;
  for (ssize_t size = 0; (size = read(queue, bytes.data(), bytes.size())) > 0;) {
    for (std::size_t at = 0; std::cmp_less(at, size);) {
      inotify_event event;
      std::memcpy(&event, &bytes[at], sizeof(event));
      events.push_back({event.wd, event.mask});
      at += sizeof(event) + event.len;
    }
  }
  return events;
}

}  // namespace

FolderEvents::FolderEvents()
    : queue_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), most_watches_(WatchesOfThisUser() / 4) {}

bool FolderEvents::Watch(const std::string& name, const std::string& on_disk) {
  if (!queue_ || names_.size() >= most_watches_) {
    return false;
  }
  constexpr std::uint32_t kChanges = IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE | IN_DELETE_SELF | IN_MOVE_SELF;
  const int watch = inotify_add_watch(queue_.get(), on_disk.c_str(), kChanges);
  if (watch < 0) {
    return false;
  }
  names_[watch] = name;
  return true;
}

std::optional<NameSet> FolderEvents::TakeChanged() {
  NameSet changed;
  for (const Event& event : ReadEvents(queue_.get())) {
    const auto name = names_.find(event.watch);
    if (name == names_.end() || (event.mask & IN_MOVE_SELF) != 0) {  // The event of a full queue has no watch.
      return std::nullopt;
    }
    changed.insert(name->second);
  }
  return changed;
}

}  // namespace assay
