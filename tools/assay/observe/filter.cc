#include "tools/assay/observe/filter.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "tools/assay/observe/calls.h"
#include "tools/assay/observe/seccomp.h"

namespace assay {
namespace {

constexpr unsigned kWaitKillable = 1U << 5;  // SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, of Linux 5.19.

sock_filter Load(std::size_t offset) { return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)}; }
sock_filter Return(std::uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }
sock_filter SkipIf(std::uint16_t test, std::uint32_t value, std::uint8_t if_so, std::uint8_t if_not) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), if_so, if_not, value};
}

int InstallWith(unsigned flags, const sock_fprog& program) {
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

}  // namespace

Filter::Filter() {
  const sock_filter report = Return(SECCOMP_RET_USER_NOTIF), allow = Return(SECCOMP_RET_ALLOW);
  program_ = {Load(offsetof(seccomp_data, arch)), SkipIf(BPF_JEQ, NativeArchitecture(), 1, 0), report,
              Load(offsetof(seccomp_data, nr))};
  for (const SystemCall& call : ObservedCalls()) {
    if (call.action != Action::kStat || call.flags < 0) {
      program_.insert(program_.end(), {SkipIf(BPF_JEQ, call.number, 0, 1), report});
      continue;
    }
    // With AT_EMPTY_PATH it is an fstat, which names no file.
    const sock_filter flags = Load(offsetof(seccomp_data, args) + call.flags * sizeof(std::uint64_t));
    program_.insert(program_.end(),
                    {SkipIf(BPF_JEQ, call.number, 0, 4), flags, SkipIf(BPF_JSET, AT_EMPTY_PATH, 0, 1), allow, report});
  }
  program_.push_back(allow);
}

int Filter::Install() const {
  const sock_fprog program{static_cast<std::uint16_t>(program_.size()), const_cast<sock_filter*>(program_.data())};
  // Without SPEC_ALLOW, kernels before 5.16 slow a filtered process down to guard it against speculation.
  unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | kWaitKillable;
  int listener = InstallWith(flags, program);
  if (listener < 0 && errno == EINVAL) {
    flags &= ~kWaitKillable;
    listener = InstallWith(flags, program);
  }
  if (listener < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) {
    listener = InstallWith(flags, program);
  }
  return listener;
}

}  // namespace assay
