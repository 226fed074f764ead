// How far long work has come: what is being done, how many items are finished, and how long the rest may take.
//
// Policies tell the meter and print nothing; cli/progress_display.h reads it on a timer. So a step that takes an hour
// needs no code to stay visible. Threads may call it at once.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace assay {

// The end of an activity during which ssh may ask the user a question, which must not be drawn over.
inline constexpr std::string_view kConnectingActivity = "connecting";

class WorkMeter {
 public:
  using Clock = std::function<double()>;  // Seconds since any fixed time.
  static double SteadySeconds();

  explicit WorkMeter(Clock clock = SteadySeconds);

  struct Items {
    std::string noun;  // Such as "gate".
    std::int64_t total = 0;
    bool is_guess = false;  // Whether the total is one.
  };

  // Items are counted while it lives, and its end is that of every activity. There is one at a time.
  class Counting {
   public:
    Counting(WorkMeter& meter, Items items);
    ~Counting();
    Counting(const Counting&) = delete;
    Counting& operator=(const Counting&) = delete;

   private:
    WorkMeter& meter_;
  };

  // What the calling thread does, until it says otherwise or finishes an item. Empty for nothing.
  void SetActivity(const std::string& text);
  // An item has been worked on, and is done.
  void Finish();
  // These needed no work, as when a result is reused, so they say nothing of the pace.
  void Skip(std::int64_t items = 1);

  // Seconds since the meter was made.
  double Elapsed() const { return clock_() - start_; }
  bool MayPrompt() const;
  // "[2 min 5 s] 12 of 40 gates, about 4 min left: running unit". Empty when nothing is going on.
  std::string Text() const;

 private:
  struct Activity {
    std::thread::id thread;
    std::string text;
  };

  void Reset(std::optional<Items> items);
  void EndActivity();
  std::optional<double> SecondsLeft() const;
  std::string CountText() const;

  const Clock clock_;
  const double start_;

  mutable std::mutex mutex_;
  std::vector<Activity> activities_;  // The newest last.
  std::optional<Items> items_;
  std::int64_t done_ = 0;
  std::deque<double> finishes_;  // When the latest items were finished.
};

}  // namespace assay
