#include "tools/assay/observe/ring.h"

#include <linux/io_uring.h>

#include <algorithm>

#include "tools/assay/base/files.h"

namespace assay {
namespace {

constexpr std::uint32_t kRegisteredRing = 1U << 4;  // IORING_ENTER_REGISTERED_RING, of Linux 5.18.

bool NamesNoFile(std::string_view operation) {
  return std::ranges::any_of(std::array{"READ", "WRITE", "FSYNC", "SYNC_FILE_RANGE", "FADVISE", "MADVISE", "FALLOCATE",
                                        "CLOSE", "NOP", "POLL", "EPOLL", "TIMEOUT", "LINK_TIMEOUT", "ASYNC_CANCEL"},
                             [&](const char* start) { return operation.starts_with(start); });
}

}  // namespace

bool PollsByItself(std::uint32_t setup_flags) { return (setup_flags & IORING_SETUP_SQPOLL) != 0; }

bool SubmitsOnlyToOpenFiles(pid_t thread, int ring, std::uint32_t count, std::uint32_t enter_flags) {
  if ((enter_flags & kRegisteredRing) != 0) {
    return false;
  }
  constexpr std::size_t kBytesOfARequest = 512, kMostRequests = 32768;
  const std::size_t bytes = (std::min<std::size_t>(count, kMostRequests) + 1) * kBytesOfARequest;
  const std::string listing = ReadStart(fmt::format("/proc/{}/fdinfo/{}", thread, ring), bytes);
  std::uint32_t harmless = 0;
  for (const std::string_view line : Split(listing, '\n')) {
    std::string_view rest = Trim(line);
    if (!ConsumeNumber(rest) || !Consume(rest, ": opcode:")) {
      continue;
    }
    if (!NamesNoFile(rest)) {
      return false;
    }
    ++harmless;
  }
  return harmless >= count;
}

}  // namespace assay
