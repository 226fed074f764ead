#include "tools/assay/runners/gtest_log.h"

#include <cctype>

namespace assay {
namespace {

// Whether the line is "FILE:LINE" and then `suffix`.
bool EndsLocated(std::string_view line, std::string_view suffix) {
  if (!line.ends_with(suffix)) {
    return false;
  }
  line.remove_suffix(suffix.size());
  return line.ends_with("unknown file") ||
         (!line.empty() && std::isdigit(static_cast<unsigned char>(line.back())) != 0);
}

// The N of "N tests...", which a summary has where a result has a name.
std::optional<std::int64_t> TestCount(std::string_view text) {
  const std::optional<std::int64_t> count = ConsumeNumber(text);
  return text.starts_with(" test") ? count : std::nullopt;
}

}  // namespace

void GtestLog::Line(std::string_view line) {
  for (std::size_t at = line.find('['); at != std::string_view::npos; at = line.find('[', at + 1)) {
    if (at + 12 < line.size() && line[at + 11] == ']' && Marker(line.substr(at))) {
      wants_skip_detail_ = false;
      return;
    }
  }
  Remark(line);
}

void GtestLog::Finish() {
  AbandonRun();
  if (!brief || uncounted_skips_ == 0) {
    return;
  }
  skipped_all = true;
  findings_.Gap("a skip outside any test skipped them all");
}

bool GtestLog::Marker(std::string_view text) {
  if (Consume(text, "[==========] ")) {
    Banner(text);
  } else if (Consume(text, "[ RUN      ] ")) {
    AbandonTest();
    current_ = text;
  } else if (Consume(text, "[       OK ] ")) {
    findings_.Pass(Result(text));
  } else if (Consume(text, "[  FAILED  ] ")) {
    if (!TestCount(text)) {
      findings_.Fail(Result(text));
    } else if (findings_.failed.empty()) {
      findings_.Failure("GoogleTest reports a failure outside any test");
    }
  } else if (Consume(text, "[  SKIPPED ] ")) {
    if (const auto count = TestCount(text)) {
      unnamed_skips = unnamed_skips || *count > named_skips_;
      uncounted_skips_ = std::max<std::int64_t>(0, uncounted_skips_ - *count);
    } else {
      ++named_skips_;
      findings_.Skip({Result(text), "", std::exchange(skip_detail_, "")});
    }
  } else if (Consume(text, "[ DISABLED ] ")) {
    ++named_disabled_;
    findings_.Skip({std::string(text), "", "disabled"});
  } else {
    return false;
  }
  return true;
}

void GtestLog::Banner(std::string_view text) {
  if (Consume(text, "Running ")) {
    if (!TestCount(text)) {
      return;
    }
    AbandonRun();
    announced_ = TestCount(text);
    results_ = named_skips_ = named_disabled_ = 0;
    return;
  }
  const std::optional<std::int64_t> ran = TestCount(text);
  if (!ran || !Contains(text, " ran.")) {
    return;
  }
  AbandonTest();
  ++summaries;
  if (*ran == 0) {
    findings_.Gap("GoogleTest ran zero tests");
  }
  if (!announced_) {
    brief = true;
    named_skips_ = named_disabled_ = 0;
  } else if (results_ < *announced_) {
    findings_.Gap(
        fmt::format("GoogleTest announced {} and gave {}", Count(*announced_, "test"), Count(results_, "result")));
  }
  announced_.reset();
}

// Closes the running test, and returns the name in "Suite.Test, where GetParam() = 1 (0 ms)".
std::string GtestLog::Result(std::string_view text) {
  text = text.substr(0, text.find(", where "));
  if (text.ends_with(" ms)")) {
    text = text.substr(0, text.rfind(" ("));
  }
  if (!current_.empty() && text == current_) {
    ++results_;
    current_.clear();
    current_failed_ = false;
  }
  return std::string(text);
}

void GtestLog::Remark(std::string_view line) {
  if (std::exchange(wants_skip_detail_, false)) {
    skip_detail_ = Cut(line, 200);
  }
  if (EndsLocated(line, ": Skipped")) {
    SkipRemark(line);
  } else if (EndsLocated(line, ": Failure")) {
    current_failed_ = !current_.empty();
    if (current_.empty() && announced_) {
      findings_.Failure(fmt::format("a failure outside any test ({})", line));
    }
  } else if (line.starts_with("This program contains tests written using Google Test.") && current_.empty()) {
    findings_.Gap("GoogleTest printed its help and ran nothing; it does not know one of the flags");
  } else if (line.ends_with(" DISABLED TEST") || line.ends_with(" DISABLED TESTS")) {
    line = Trim(line);
    if (Consume(line, "YOU HAVE ") && ConsumeNumber(line) > named_disabled_) {
      unnamed_skips = true;
    }
  }
}

void GtestLog::SkipRemark(std::string_view line) {
  if (!current_.empty()) {
    wants_skip_detail_ = true;
  } else if (announced_) {
    skipped_all = true;
    findings_.Gap(fmt::format("a skip outside any test skipped them all ({})", line));
  } else {
    ++uncounted_skips_;
  }
}

void GtestLog::AbandonTest() {
  if (current_.empty()) {
    return;
  }
  if (std::exchange(current_failed_, false)) {
    findings_.Fail(current_);
  }
  findings_.Unfinished(std::exchange(current_, ""));
}

void GtestLog::AbandonRun() {
  AbandonTest();
  if (announced_) {
    findings_.Gap("GoogleTest stopped before its summary");
  }
  announced_.reset();
}

}  // namespace assay
