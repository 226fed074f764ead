// A program can open files through io_uring, and no system call then names them. Most use it only to read and write.
// From Linux 6.1 on, /proc lists the requests that wait in a ring, so the two can be told apart.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace assay {

// For io_uring_setup: whether the kernel will take requests from the ring without any call.
bool PollsByItself(std::uint32_t setup_flags);

// For io_uring_enter, while the kernel holds it: whether each request that it submits uses only open descriptors. False
// too when that cannot be told.
bool SubmitsOnlyToOpenFiles(pid_t thread, int ring, std::uint32_t count, std::uint32_t enter_flags);

}  // namespace assay
