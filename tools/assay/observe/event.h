// One reported system call, with its paths fetched from the caller's memory.
#pragma once

#include <sys/types.h>

#include "tools/assay/observe/calls.h"
#include "tools/assay/observe/observation.h"
#include "tools/assay/observe/seccomp.h"

namespace assay {

struct Event {
  pid_t thread = 0;
  Action action = Action::kAccess;
  // Absolute, but as it was spelled. For a socket: its path, its name after an @, or kLoopback or kRemote.
  // For one that starts to listen: "socket:[INODE]".
  std::string path;
  std::string second_path;
  int port = 0;  // For kLoopback.
  unsigned uses = 0;
  bool follows_link = true;
  std::string gap;  // Set when the call could not be understood.
};

inline constexpr std::string_view kLoopback = "loopback", kRemote = "remote";

// Call it while the kernel holds the call. Nothing for one that is of no interest.
std::optional<Event> Decode(const seccomp_notif& notice);

// Empty when it is no link.
std::string ReadLink(const std::string& path);

}  // namespace assay
