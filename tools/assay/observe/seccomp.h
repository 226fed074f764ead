// The kernel's interface for seccomp listeners, also where the build's kernel headers are older than Linux 5.0.
//
// The portable build uses the headers that go with glibc 2.28, and must still observe on the newer kernel that it runs
// on.
#pragma once

#include <linux/seccomp.h>
#include <sys/ioctl.h>

// NOLINTBEGIN(readability-identifier-naming): these are the kernel's names.
#ifndef SECCOMP_RET_USER_NOTIF
struct seccomp_notif {
  __u64 id;
  __u32 pid, flags;
  seccomp_data data;
};

struct seccomp_notif_resp {
  __u64 id;
  __s64 val;
  __s32 error;
  __u32 flags;
};

#define SECCOMP_RET_USER_NOTIF 0x7fc00000U
#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1UL << 3)
#define SECCOMP_IOC_MAGIC '!'
#define SECCOMP_IOCTL_NOTIF_RECV _IOWR(SECCOMP_IOC_MAGIC, 0, seccomp_notif)
#define SECCOMP_IOCTL_NOTIF_SEND _IOWR(SECCOMP_IOC_MAGIC, 1, seccomp_notif_resp)
#define SECCOMP_USER_NOTIF_FLAG_CONTINUE (1UL << 0)
#endif
// NOLINTEND(readability-identifier-naming)
