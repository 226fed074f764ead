// Observes one command and all that it starts.
//
// The kernel allows one listener in a tree of processes, so an assay inside an observed gate asks the outer one to
// observe for it. It asks by a system call that the outer one intercepts, which needs no variable or socket that a test
// could drop. Its command then carries a tag in RLIMIT_LOCKS, a limit that every child inherits and that Linux ignores.
#pragma once

#include <memory>

#include "tools/assay/observe/filter.h"
#include "tools/assay/observe/recorder.h"

namespace assay {

class Observer {
 public:
  Observer();
  Observer(const Observer&) = delete;

  // The socket that Attach uses, which must stay open until then.
  int child_socket() const { return child_socket_.get(); }
  // In the child that is about to execute the command. It allocates nothing.
  void Attach() const;

  // Call Serve whenever this descriptor is ready, until every process has ended. It may change, and may be -1.
  int fd() const;
  void Serve(bool readable);

  Observation Finish();

 private:
  // A build or run that an assay inside this one is having observed.
  struct Inner {
    std::unique_ptr<Recorder> recorder;
    std::int64_t outer_tag = 0;
  };

  void TakeListener();
  void Respond(pid_t caller, seccomp_notif_resp& response);
  void Record(const seccomp_notif& notice);
  std::int64_t Answer(const seccomp_notif& notice);
  Observation AskForObservation() const;

  const std::int64_t tag_;  // Above 0 when an outer assay observes for us.
  const Filter filter_;
  Fd socket_, child_socket_, listener_;
  pid_t last_caller_ = 0;
  std::int64_t calls_in_a_row_ = 0;
  std::string problem_ = "the command did not start";
  Recorder recorder_;
  std::map<std::int64_t, Inner> inner_;
  std::int64_t last_tag_ = 0;
};

}  // namespace assay
