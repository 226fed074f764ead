// How a process ended.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

struct Ending {
  enum class Kind {
    kExited,
    kSignalled,
    kOverLimit,    // Stopped for its time, memory, processes or output.
    kInterrupted,  // Stopped for a reason that is not the gate's.
  };
  Kind kind = Kind::kExited;
  int code = 0;       // The exit code, or 128 + the signal.
  std::string why;    // For all but kExited.
  bool lost = false;  // Interrupted in a way that may have hidden a failure.

  bool clean() const { return kind == Kind::kExited && code == 0; }
  std::string Text() const { return kind == Kind::kExited ? fmt::format("exit code {}", code) : why; }
};

}  // namespace assay
