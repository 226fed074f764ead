#include "tools/assay/cli/progress_display.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "tools/assay/base/files.h"
#include "tools/assay/base/text.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

constexpr std::chrono::milliseconds kTick(200);
constexpr double kSecondsBeforeDrawing = 1;
constexpr double kSecondsBetweenLines = 30;
constexpr std::size_t kMostBytesOfALine = 200;
constexpr std::string_view kEraseLine = "\r\033[K";

// A line that wraps cannot be erased. Cut may add three dots, and the cursor needs a column.
std::string FitToTerminal(int fd, const std::string& text) {
  winsize size{};
  const bool is_known = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  const std::size_t columns = is_known ? size.ws_col : 80;
  return text.size() < columns ? text : Cut(text, std::max<std::size_t>(columns, 4) - 4);
}

// After `assay run &` the line belongs to the shell's prompt.
bool IsInBackground(int fd) {
  const pid_t foreground = tcgetpgrp(fd);
  return foreground > 0 && foreground != getpgrp();
}

// Progress is not worth waiting for a pipe that nobody reads.
bool HasRoom(int fd) {
  pollfd stream{fd, POLLOUT, 0};
  return poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT;
}

}  // namespace

ProgressDisplay::Style ProgressDisplay::StyleOf(int fd) {
  const char* terminal = std::getenv("TERM");
  const bool is_dumb = terminal != nullptr && std::string_view(terminal) == "dumb";
  return isatty(fd) != 0 && !is_dumb ? Style::kRedrawn : Style::kLines;
}

ProgressDisplay::ProgressDisplay(std::shared_ptr<const WorkMeter> meter, int fd, Style style)
    : meter_(std::move(meter)), fd_(fd), style_(style) {}

ProgressDisplay::~ProgressDisplay() {
  timer_ = {};
  Erase();
}

void ProgressDisplay::Start() {
  const std::scoped_lock lock(mutex_);
  if (timer_.joinable()) {
    return;
  }
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // The thread inherits it.
  timer_ = std::jthread([this](const std::stop_token& stop) { UpdateUntil(stop); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ProgressDisplay::UpdateUntil(const std::stop_token& stop) {
  std::mutex sleeping;
  std::unique_lock lock(sleeping);
  std::condition_variable_any wake;
  while (!wake.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    Update();
  }
}

void ProgressDisplay::Update() {
  const std::scoped_lock lock(mutex_);
  if (!HasRoom(fd_)) {
    return;
  }
  const std::string text = Interrupted() ? "" : meter_->Text();
  if (style_ == Style::kRedrawn) {
    Redraw(text);
  } else {
    AddLine(text);
  }
}

void ProgressDisplay::Redraw(const std::string& text) {
  if (meter_->Elapsed() < kSecondsBeforeDrawing || meter_->MayPrompt() || IsInBackground(fd_)) {
    return;
  }
  const std::string line = FitToTerminal(fd_, text);
  if (line != drawn_) {
    drawn_ = line;
    WriteAll(fd_, std::string(kEraseLine) + line);
  }
}

void ProgressDisplay::AddLine(const std::string& text) {
  const double now = meter_->Elapsed();
  if (!text.empty() && now - last_line_s_ >= kSecondsBetweenLines) {
    last_line_s_ = now;
    WriteAll(fd_, fmt::format("assay: {}\n", Cut(text, kMostBytesOfALine)));
  }
}

void ProgressDisplay::Erase() {
  if (!std::exchange(drawn_, "").empty()) {
    WriteAll(fd_, kEraseLine);
  }
}

std::unique_lock<std::mutex> ProgressDisplay::StepAside() {
  std::unique_lock lock(mutex_);
  Erase();
  return lock;
}

}  // namespace assay
