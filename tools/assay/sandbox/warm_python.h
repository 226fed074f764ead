// Starts a gate's pytest from a Python that has already imported its packages, such as torch, and none of the project.
//
// The first run that asks for it is a fresh one, which notes how pytest was started and what it imported. A server is
// then started in the same way, and stops before pytest's first line. In later runs the gate's command starts as
// always, and its pytest hands its variables and its output over to a fork of that server.
// runners/scripts/assay_warm.py is both sides of that, and says when a pytest stays fresh.
//
// The run's supervisor adopts what the server forks, so the limits hold for it, and it is ended with the run. It is not
// observed, so a policy should first have shown with a fresh run that the gate reads what it is meant to.
#pragma once

#include <future>
#include <mutex>

#include "tools/assay/process/supervisor.h"
#include "tools/assay/sandbox/place.h"

namespace assay {

// For one gate in one copy.
class WarmPython {
 public:
  WarmPython() = default;
  WarmPython(const WarmPython&) = delete;
  ~WarmPython();

  // In the place of Supervise, for a job of the pytest runner.
  Finished Run(Job job, const Place& place);

 private:
  void StartServer(const Place& place);
  bool IsServing() const;

  const TempFolder folder_;
  std::mutex mutex_;  // What the server has forked belongs to one run.
  std::future<Finished> server_;
  pid_t pid_ = 0;  // Of the server, once it is ready.
};

}  // namespace assay
