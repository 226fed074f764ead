// Shows a WorkMeter on standard error: on a terminal as one line that is redrawn, and elsewhere as a plain line now and
// then, so that a CI log is not silent during a long step.
//
// Its thread is safe beside the supervisors and the signal handlers. It blocks every signal, so it takes none that is
// meant for a waiting thread and a closed pipe does not kill the process. A forked supervisor uses none of its locks.
#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "tools/assay/base/work_meter.h"

namespace assay {

class ProgressDisplay {
 public:
  enum class Style { kRedrawn, kLines };
  static Style StyleOf(int fd);

  ProgressDisplay(std::shared_ptr<const WorkMeter> meter, int fd, Style style);
  ~ProgressDisplay();

  // From now on a thread calls Update, several times a second.
  void Start();
  // Shows the meter if that is due.
  void Update();

  // For other output: erases the line, and nothing is drawn while the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> StepAside();

 private:
  void UpdateUntil(const std::stop_token& stop);
  void Redraw(const std::string& text);
  void AddLine(const std::string& text);
  void Erase();

  const std::shared_ptr<const WorkMeter> meter_;
  const int fd_;
  const Style style_;

  std::mutex mutex_;
  std::string drawn_;
  double last_line_s_ = 0;
  std::jthread timer_;
};

}  // namespace assay
