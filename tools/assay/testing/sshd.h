// A real sshd on the loopback, for as long as this object lives. The project's `ssh` reaches it under any host name but
// `closed`, and leaves its process id in $OUTSIDE/ssh.pid.
//
// Its accounts are alice, bob, `full`, whose disk has no room for assay, and `tight`, whose disk has none for a
// project. They exist only in sshd's own mount namespace, which needs root. Each has $OUTSIDE/homes/NAME/bin on its
// PATH, and may write in $TOLD, which is $OUTSIDE/told.
#pragma once

#include "tools/assay/testing/project.h"

namespace assay::test {

class Sshd {
 public:
  // Empty when it can be started here.
  static std::string WhyUnavailable();

  explicit Sshd(Project& project);
  Sshd(const Sshd&) = delete;
  ~Sshd();

 private:
  const Project& project_;
};

}  // namespace assay::test
