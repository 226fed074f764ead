#include "engine/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <tuple>

#include "engine/error.h"

namespace engine {
namespace {

constexpr int kExitBadInput = 2;

struct Mapping {
  std::uint64_t size;
  std::string last_words;  // Made beforehand, since a signal handler may not allocate.
};

// The handler may take the lock: the signal comes to the thread that touched the page, and none does so while it holds
// the lock.
struct Mappings {
  std::mutex lock;
  std::map<std::uintptr_t, Mapping> by_address;
  struct sigaction earlier_handler{};
};

// Never destroyed, since a mapping may be owned by another static object.
Mappings& AllMappings() {
  static auto* const mappings = new Mappings;
  return *mappings;
}

void OnBusError(int number, siginfo_t* info, void* /*context*/) {
  Mappings& mappings = AllMappings();
  if (info->si_code == BUS_ADRERR) {
    const std::lock_guard held(mappings.lock);
    for (const auto& [start, mapping] : mappings.by_address) {
      if (reinterpret_cast<std::uintptr_t>(info->si_addr) - start >= mapping.size) continue;
      std::ignore = write(STDERR_FILENO, mapping.last_words.data(), mapping.last_words.size());
      _exit(kExitBadInput);
    }
  }
  sigaction(number, &mappings.earlier_handler, nullptr);
  raise(number);
}

void InstallHandler() {
  struct sigaction action{};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &AllMappings().earlier_handler);
}

}  // namespace

std::shared_ptr<const char> MapFile(int fd, std::uint64_t size, const std::string& path) {
  static std::once_flag installed;
  std::call_once(installed, InstallHandler);
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
  if (start == MAP_FAILED) Refuse(Fault::kIo, "cannot map {}: {}", path, std::strerror(errno));
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const auto unmap = [start, address, size](const char*) {
    const std::lock_guard held(AllMappings().lock);
    AllMappings().by_address.erase(address);
    munmap(start, size);
  };
  std::shared_ptr<const char> bytes(static_cast<const char*>(start), unmap);
  const std::lock_guard held(AllMappings().lock);
  AllMappings().by_address[address] = {size,
                                       fmt::format("{}: {} was truncated, or became unreadable, while it was in use\n",
                                                   program_invocation_short_name, path)};
  return bytes;
}

FileStamp FileStamp::Of(const std::string& path, const struct stat& status) {
  return {path,
          status.st_dev,
          status.st_ino,
          static_cast<std::uint64_t>(status.st_size),
          {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

void FileStamp::RefuseChanged() const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  const FileStamp now = Of(path, status);
  if (now.device != device || now.inode != inode) return;
  if (now.size < size) Refuse(Fault::kTruncated, "{} was truncated after it was opened", path);
  if (now.modified != modified) Refuse(Fault::kIo, "{} was written to while it was in use", path);
}

}  // namespace engine
