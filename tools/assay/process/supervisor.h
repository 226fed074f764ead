// Runs a gate or a build so that nothing outlives it.
//
// A supervisor process stands between the harness and the command. It is a subreaper in a session of its own, holds
// the command's locks, copies its output to the log, and watches a pipe from the harness. Whether the command ends,
// passes a limit, or the harness is interrupted or killed, every descendant is ended before the locks are let go.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "tools/assay/base/ending.h"
#include "tools/assay/base/process.h"

namespace assay {

struct Observation;

struct Limits {
  double seconds = 0;
  // 0 is no limit.
  std::int64_t memory_bytes = 0;
  std::int64_t processes = 0;
  std::int64_t output_bytes = 0;
  bool watch_memory = false;  // Measure it even without a limit.
};

struct Job {
  Strings argv;
  fs::path cwd;
  Env env;
  fs::path log;  // Appended to.
  Limits limits;
  std::vector<int> locks;  // Held until the last descendant has ended. The command does not inherit them.
  bool observe = false;
  // Asked every few milliseconds, if set. Once it says yes, the command is ended as if it was interrupted.
  std::function<bool()> is_decided;
  // A process that forks for this command: another job of this harness, and a subreaper that serves one job at a time.
  // What is below it counts towards the limits, and is ended with the command. 0 is none.
  pid_t fork_server = 0;
};

struct Finished {
  Ending ending;
  double seconds = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t peak_processes = 0;
  std::shared_ptr<Observation> observed;  // Set when the job asked for it and was started.
};

Finished Supervise(const Job& job);

}  // namespace assay
