// The seccomp filter that makes the kernel report a process's calls, and hold each until it has been seen.
//
// It needs no privilege, sees static programs, and leaves ptrace free for debuggers and LeakSanitizer.
#pragma once

#include <linux/filter.h>

#include <vector>

namespace assay {

class Filter {
 public:
  Filter();

  // Installs it in this process and all that it starts. Returns the descriptor on which calls are reported, or -1 with
  // errno set. It allocates nothing, so a forked child may call it.
  int Install() const;

 private:
  std::vector<sock_filter> program_;
};

}  // namespace assay
