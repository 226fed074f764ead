#include "tools/assay/observe/calls.h"

#include <linux/audit.h>
#include <sys/syscall.h>

#include <algorithm>
#include <vector>

namespace assay {

std::span<const SystemCall> ObservedCalls() {
  using enum Action;
  static const std::vector<SystemCall> kCalls = {
      {SYS_openat, kOpen, 0, 1, 2},
      {SYS_newfstatat, kStat, 0, 1, 3},
      {SYS_statx, kStat, 0, 1, 2},
      {SYS_faccessat, kAccess, 0, 1},
      {SYS_faccessat2, kAccess, 0, 1},
      {SYS_getdents64, kList, 0},
      {SYS_openat2, kOpenHow, 0, 1, 2},
      {SYS_execve, kExecute, -1, 0},
      {SYS_execveat, kExecute, 0, 1},
      {SYS_chdir, kAccess, -1, 0},
      {SYS_unlinkat, kRemove, 0, 1},
      {SYS_mkdirat, kMakeFolder, 0, 1},
      {SYS_mknodat, kCreate, 0, 1},
      {SYS_truncate, kAlter, -1, 0},
      {SYS_fchmodat, kAlter, 0, 1},
      {SYS_utimensat, kAlter, 0, 1},
      {SYS_renameat, kRename, 0, 1, -1, 2, 3},
      {SYS_renameat2, kRename, 0, 1, -1, 2, 3},
      {SYS_linkat, kHardLink, 0, 1, -1, 2, 3},
      {SYS_symlinkat, kSymbolicLink, 1, 2},
      {SYS_listen, kListen},
      {SYS_connect, kConnect},
      {SYS_io_uring_setup, kRingSetup},
      {SYS_io_uring_enter, kRingSubmit},
      {SYS_mount, kMount},
      {SYS_chroot, kMount},
      {SYS_pivot_root, kMount},
#ifdef __x86_64__
      {SYS_open, kOpen, -1, 0, 1},
      {SYS_creat, kCreate, -1, 0},
      {SYS_stat, kStat, -1, 0},
      {SYS_lstat, kLinkStat, -1, 0},
      {SYS_access, kAccess, -1, 0},
      {SYS_getdents, kList, 0},
      {SYS_unlink, kRemove, -1, 0},
      {SYS_rmdir, kRemove, -1, 0},
      {SYS_mkdir, kMakeFolder, -1, 0},
      {SYS_mknod, kCreate, -1, 0},
      {SYS_chmod, kAlter, -1, 0},
      {SYS_rename, kRename, -1, 0, -1, -1, 1},
      {SYS_link, kHardLink, -1, 0, -1, -1, 1},
      {SYS_symlink, kSymbolicLink, -1, 1},
#endif
  };
  return kCalls;
}

const SystemCall* FindCall(int number) {
  const std::span<const SystemCall> calls = ObservedCalls();
  const auto found = std::ranges::find(calls, number, &SystemCall::number);
  return found == calls.end() ? nullptr : &*found;
}

std::uint32_t NativeArchitecture() {
#ifdef __x86_64__
  return AUDIT_ARCH_X86_64;
#else
  return AUDIT_ARCH_AARCH64;
#endif
}

}  // namespace assay
