// Which programs a run started, and where their output went.
//
// A test program may exit before it has printed anything. Then only its start shows that a summary is missing, and only
// if the summary would have reached assay. So each pipe is put down to the program that first gave it to a child.
#pragma once

#include <sys/types.h>

#include "tools/assay/observe/observation.h"

namespace assay {

class ProgramStarts {
 public:
  // The thread has just become `program`, and is held in a call. It was `earlier` before.
  void Add(pid_t thread, pid_t parent, const std::string& program, const std::string& earlier, const Strings& starters);
  std::vector<StartedProgram> Finish();

 private:
  void NotePipe(const std::string& output, pid_t parent);

  std::optional<std::string> log_;                               // The output of the first program.
  std::map<std::string, std::string> collectors_;                // By pipe.
  std::map<std::string, std::string> tees_;                      // From the input of each tee to its output.
  std::vector<std::pair<StartedProgram, std::string>> started_;  // Each with its output.
};

// Whether a program belongs among the `starters` of those below it.
bool CountsAsStarter(std::string_view program);

// Without the program's own name.
Strings ArgumentsOf(pid_t thread);

}  // namespace assay
