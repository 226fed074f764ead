// Sorts observed processes into steps.
//
// Forks are not reported, so a process is looked up in /proc when it first makes a call. It joins its parent's step,
// unless the parent is a build tool, or it becomes a build tool or a compiler itself. A tool that is not known here
// only makes a step larger, and then more is rebuilt than need be.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <unordered_map>

#include "tools/assay/observe/program_starts.h"

namespace assay {

class Processes {
 public:
  struct Process {
    pid_t parent = 0;
    int step = 0;
    bool heads_step = false;
    std::string program;
    Strings starters;        // As StartedProgram has them.
    bool executing = false;  // It has asked for another program, and has it by its next call.
    bool program_is_new = false;
  };

  // `top` is a process above all that will be asked about. New steps and calls of git are added to `observation`.
  Processes(pid_t top, Observation& observation)
      : top_(top), steps_(observation.steps), git_inquiries_(observation.git_inquiries) {}

  // The thread must be held in a call.
  Process& Of(pid_t thread);

  std::vector<StartedProgram> Started() { return starts_.Finish(); }

 private:
  using Clock = std::chrono::steady_clock;
  struct Known {
    pid_t leader = 0;
    std::string started;  // With the id, which the kernel uses again, it tells one thread from all others.
    Clock::time_point seen;
    Process process;  // A leader's only.
  };

  Process& Find(pid_t thread);
  Process ChildOf(pid_t parent);
  void NoteProgram(pid_t thread, Process& process);
  void NoteGit(pid_t thread);
  void StartStep(Process& process, Role role);

  const pid_t top_;
  std::vector<Step>& steps_;
  std::map<std::string, std::string>& git_inquiries_;
  std::unordered_map<pid_t, Known> known_;
  ProgramStarts starts_;
};

// The process that a thread belongs to.
pid_t LeaderOf(pid_t thread);

}  // namespace assay
