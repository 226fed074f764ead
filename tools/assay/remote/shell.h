// A shell on another host, reached through the user's ssh or through the program that ASSAY_SSH names.
//
// The command that either is given is the one word `sh`, and all else goes to that shell's standard input. So nothing
// depends on the account's login shell, or on how a wrapper quotes its arguments.
#pragma once

#include <sys/types.h>

#include <deque>
#include <mutex>
#include <thread>

#include "tools/assay/remote/channel.h"

namespace assay {

class RemoteShell {
 public:
  // `remark` gets each line of standard error, where ssh and its like ask for a login or tell of a queue.
  RemoteShell(const std::string& destination, Progress remark);
  RemoteShell(const RemoteShell&) = delete;
  ~RemoteShell();

  // To the shell, or to the program that it runs.
  void Write(std::string_view bytes);
  // What follows "assay:" in the next line that starts so. Other lines come from the account's start-up files.
  // Throws NotMeasured, with what the shell complained of, when it ends first or is silent for that long.
  std::string NextAnswer(double most_seconds = kLongestSilence.count());

  // For the program that takes the shell's place.
  int input() const { return input_.get(); }
  int output() const { return output_.get(); }
  // Wakes every thread that reads or writes.
  void Abandon() const;

  // Closes its input, and kills it if it has not ended a few seconds later.
  void End();
  // Ends it, and returns the last lines of standard error.
  std::string LastWords();

 private:
  void RelayErrors();
  void Await(int fd, short event, double most_seconds);

  const Progress remark_;
  Fd input_, output_, errors_;
  pid_t pid_ = -1;
  int status_ = 0;
  std::deque<std::string> last_errors_;  // The relay's, until it has ended.
  std::once_flag ended_;
  std::jthread relay_;
};

}  // namespace assay
