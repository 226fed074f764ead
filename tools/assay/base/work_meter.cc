#include "tools/assay/base/work_meter.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "tools/assay/base/text.h"

namespace assay {
namespace {

constexpr std::int64_t kMinute = 60, kHour = 3600;
constexpr std::size_t kItemsOfThePace = 50;
constexpr double kLeastSecondsOfThePace = 3;  // Workers that start together also finish together.

std::string ElapsedText(std::int64_t seconds) {
  if (seconds < kMinute) {
    return fmt::format("{} s", seconds);
  }
  if (seconds < kHour) {
    return fmt::format("{} min {} s", seconds / kMinute, seconds % kMinute);
  }
  return fmt::format("{} h {} min", seconds / kHour, seconds % kHour / kMinute);
}

// No more exact than an estimate is.
std::string EstimateText(double seconds) {
  const std::int64_t to_five_seconds = 5 * std::llround(std::ceil(seconds / 5));
  if (to_five_seconds < kMinute) {
    return ElapsedText(to_five_seconds);
  }
  const std::int64_t minutes = std::llround(seconds / kMinute);
  return minutes * kMinute < kHour ? fmt::format("{} min", minutes) : ElapsedText(minutes * kMinute);
}

}  // namespace

double WorkMeter::SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

WorkMeter::WorkMeter(Clock clock) : clock_(std::move(clock)), start_(clock_()) {}

WorkMeter::Counting::Counting(WorkMeter& meter, Items items) : meter_(meter) { meter_.Reset(std::move(items)); }

WorkMeter::Counting::~Counting() { meter_.Reset(std::nullopt); }

void WorkMeter::Reset(std::optional<Items> items) {
  const std::scoped_lock lock(mutex_);
  activities_.clear();
  items_ = std::move(items);
  done_ = 0;
  finishes_.clear();
}

void WorkMeter::EndActivity() {
  std::erase_if(activities_, [](const Activity& activity) { return activity.thread == std::this_thread::get_id(); });
}

void WorkMeter::SetActivity(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  EndActivity();
  if (!text.empty()) {
    activities_.push_back({std::this_thread::get_id(), text});
  }
}

void WorkMeter::Finish() {
  const std::scoped_lock lock(mutex_);
  EndActivity();
  ++done_;
  finishes_.push_back(clock_());
  const bool has_enough = finishes_.size() > kItemsOfThePace + 1;
  if (has_enough && finishes_.back() - finishes_[1] >= kLeastSecondsOfThePace) {
    finishes_.pop_front();
  }
}

void WorkMeter::Skip(std::int64_t items) {
  const std::scoped_lock lock(mutex_);
  EndActivity();
  done_ += items;
}

// The pace is measured from the end of the first item, which also paid for the build and the baselines.
std::optional<double> WorkMeter::SecondsLeft() const {
  if (finishes_.size() < 2 || finishes_.back() - finishes_.front() < kLeastSecondsOfThePace) {
    return std::nullopt;
  }
  const auto timed = static_cast<double>(finishes_.size() - 1);
  const auto after_this = static_cast<double>(items_->total - done_ - 1);
  const double pace = (finishes_.back() - finishes_.front()) / timed;
  const double on_this = clock_() - finishes_.back();
  if (on_this < pace) {
    return pace - on_this + after_this * pace;
  }
  const double slower_pace = (timed * pace + on_this) / (timed + 1);
  return after_this * slower_pace;
}

std::string WorkMeter::CountText() const {
  if (!items_ || items_->total == 0) {
    return "";
  }
  if (items_->is_guess && done_ >= items_->total) {
    return Count(done_, items_->noun);
  }
  const std::string count =
      fmt::format("{} of {}{}", done_, items_->is_guess ? "about " : "", Count(items_->total, items_->noun));
  const double left = SecondsLeft().value_or(0);
  return left > 0 ? fmt::format("{}, about {} left", count, EstimateText(left)) : count;
}

bool WorkMeter::MayPrompt() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(activities_, [](const Activity& activity) {
    return activity.text.ends_with(fmt::format(": {}", kConnectingActivity));
  });
}

std::string WorkMeter::Text() const {
  const std::scoped_lock lock(mutex_);
  Strings parts = {CountText(), activities_.empty() ? "" : Printable(activities_.back().text)};
  std::erase(parts, "");
  if (parts.empty()) {
    return "";
  }
  return fmt::format("[{}] {}", ElapsedText(static_cast<std::int64_t>(Elapsed())), Join(parts, ": "));
}

}  // namespace assay
