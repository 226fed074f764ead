#include "engine/guard/hash_cache.h"

#include <sys/stat.h>

#include <chrono>
#include <cstring>

#include "engine/checked.h"
#include "engine/file.h"
#include "engine/hash.h"

namespace engine::guard {
namespace {

using std::chrono::nanoseconds;
using namespace std::chrono_literals;

struct Stamp {
  std::string identity, state;
  bool settled;
};

Stamp StampOf(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) Refuse(Fault::kIo, "cannot examine {}: {}", path, std::strerror(errno));
  const auto time = [](timespec at) { return std::chrono::seconds(at.tv_sec) + nanoseconds(at.tv_nsec); };
  const nanoseconds tick = status.st_ctim.tv_nsec == 0 ? 2s : 20ms;  // Some file systems count whole seconds.
  return {fmt::format("{}-{}", status.st_dev, status.st_ino),
          fmt::format("{} {} {} ", status.st_size, time(status.st_mtim).count(), time(status.st_ctim).count()),
          time(status.st_ctim) + tick < std::chrono::system_clock::now().time_since_epoch()};
}

// The state and the hash, and then the hash of both, so that a damaged entry is no entry.
std::string Entry(const Stamp& stamp, const std::string& hash) {
  return fmt::format("{}{} {}\n", stamp.state, hash, Sha256(stamp.state + hash));
}

}  // namespace

std::string CachedSha256(const std::string& path, const std::string& folder) {
  const Stamp stamp = StampOf(path);
  const std::string entry_path = fmt::format("{}/file-{}", folder, stamp.identity);
  try {
    const std::string entry = ReadFile(entry_path, kKiB);
    std::string hash = entry.substr(std::min(stamp.state.size(), entry.size()), 64);
    if (entry == Entry(stamp, hash)) return hash;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is hashed again.
  }
  std::string hash = FileSha256(path);
  if (StampOf(path).state != stamp.state) Refuse(Fault::kIo, "{} changed while it was read", path);
  if (stamp.settled) WriteFile(entry_path, Entry(stamp, hash));
  return hash;
}

}  // namespace engine::guard
