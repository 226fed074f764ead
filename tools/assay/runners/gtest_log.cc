#include "tools/assay/runners/gtest_log.h"

#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

// The N of "N tests...", which a summary has where a result has a name.
std::optional<std::int64_t> TestCount(std::string_view text) {
  const std::optional<std::int64_t> count = ConsumeNumber(text);
  return text.starts_with(" test") ? count : std::nullopt;
}

// Of "Suite.Test (12 ms)".
double SecondsOf(std::string_view result) {
  std::string_view time = result.substr(result.rfind('(') + 1);
  return result.ends_with(" ms)") ? static_cast<double>(ConsumeNumber(time).value_or(0)) / 1000 : 0;
}

// Of "FILE:LINE: Failure", and not of a test's own "attempt 3: Failure".
bool IsPlaceOfFailure(std::string_view line) {
  const std::string_view place = line.substr(0, line.rfind(": Failure"));
  return place.ends_with("unknown file") || place.substr(0, place.find_last_not_of("0123456789") + 1).ends_with(':');
}

// In the message of a failure, which may quote markers among its expressions and values.
std::size_t StartOfQuotation(std::string_view line) {
  const bool ends_with_result = line.ends_with(" ms)");
  return ends_with_result ? std::string_view::npos : line.find('"');
}

}  // namespace

bool GtestLog::Line(std::string_view line) {
  const std::size_t quotation = unanswered_.empty() ? std::string_view::npos : StartOfQuotation(line);
  for (std::size_t at = line.find('['); at < quotation; at = line.find('[', at + 1)) {
    if (at + 12 < line.size() && line[at + 11] == ']' && Marker(line.substr(at))) {
      wants_skip_detail_ = false;
      return at == 0;
    }
  }
  const bool is_detail = SkipDetail(line);
  Remark(line);
  return is_detail;
}

void GtestLog::Finish() {
  ReportUnanswered();
  AbandonRun();
  if (!brief || uncounted_skips_ == 0) {
    return;
  }
  skipped_all = true;
  findings_.Gap("a skip outside any test skipped them all");
}

void GtestLog::AddUnnamed() {
  constexpr std::string_view kWhat = "GoogleTest tests that the log does not name";
  findings_.unnamed_passes += unnamed_passes_;
  for (const std::string& reason : brief_reasons_) {
    findings_.SkipUnnamed(kWhat, reason);
  }
  if (const std::int64_t others = unnamed_skips - std::ssize(brief_reasons_); others > 0) {
    findings_.SkipUnnamed(kWhat, "skipped or disabled", others);
  }
}

bool GtestLog::Marker(std::string_view text) {
  if (Consume(text, "[==========] ")) {
    Banner(text);
  } else if (Consume(text, "[ RUN      ] ")) {
    ReportUnanswered();
    AbandonTest();
    current_ = text;
  } else if (Consume(text, "[       OK ] ")) {
    Passed(text);
  } else if (Consume(text, "[  PASSED  ] ")) {
    unnamed_passes_ += std::exchange(after_brief_run_, false) ? TestCount(text).value_or(0) : 0;
  } else if (Consume(text, "[  FAILED  ] ")) {
    Failed(text);
  } else if (Consume(text, "[  SKIPPED ] ")) {
    Skipped(text);
  } else if (Consume(text, "[ DISABLED ] ")) {
    ++named_disabled_;
    findings_.Skip(text, "disabled");
  } else {
    return false;
  }
  return true;
}

// A failure in a forked child is printed, and the test still passes.
void GtestLog::Passed(std::string_view text) {
  const std::string assertion = assertion_, test = Result(text);
  findings_.Pass(test, SecondsOf(text));
  if (!std::exchange(unanswered_, "").empty()) {
    findings_.Fail(test, assertion);
  }
}

// Nor does the result show one that comes after the summary, or outside the tests of a brief run.
void GtestLog::ReportUnanswered() {
  const std::string place = std::exchange(unanswered_, "");
  if (!place.empty() && summaries > 0 && current_.empty()) {
    findings_.Failure(fmt::format("a failure that no result shows ({})", place));
  }
}

void GtestLog::Failed(std::string_view text) {
  unanswered_.clear();
  if (!TestCount(text)) {
    const std::string assertion = assertion_;
    findings_.Fail(Result(text), assertion, SecondsOf(text));
  } else if (!findings_.AnyTestFailed()) {
    findings_.Failure("GoogleTest reports a failure outside any test");
  }
}

// The summary counts the skipped tests, and lists each again without its reason.
void GtestLog::Skipped(std::string_view text) {
  if (const auto count = TestCount(text)) {
    unnamed_skips += std::max<std::int64_t>(0, *count - named_skips_);
    uncounted_skips_ = std::max<std::int64_t>(0, uncounted_skips_ - *count);
    return;
  }
  ++named_skips_;
  const bool was_running = !current_.empty();
  const std::string test = Result(text);
  const auto known = findings_.tests().find(test);
  if (was_running || known == findings_.tests().end() || known->second.skips.empty()) {
    findings_.Skip(test, std::exchange(skip_detail_, ""), SecondsOf(text));
  }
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
    brief = after_brief_run_ = true;
    ++brief_summaries;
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
  }
  assertion_.clear();
  return std::string(text);
}

// The message of a skip runs up to the test's result. A brief run prints no result, so there it is one line.
bool GtestLog::SkipDetail(std::string_view line) {
  constexpr std::size_t kMostBytes = 1000, kMostReasons = 1000;
  if (!wants_skip_detail_ || EndsLocated(line, ": Skipped")) {
    return false;
  }
  if (current_.empty()) {
    wants_skip_detail_ = false;
    if (brief_reasons_.size() < kMostReasons) {
      brief_reasons_.push_back(Cut(line, kMostBytes));
    }
    return true;
  }
  const bool is_first = skip_detail_.empty();
  if (skip_detail_.size() < kMostBytes) {
    skip_detail_ += Cut(line, kMostBytes) + "\n";
  }
  return is_first;
}

void GtestLog::Remark(std::string_view line) {
  const bool is_of_failure = !assertion_.empty() || EndsLocated(line, ": Failure");
  if (is_of_failure && assertion_.size() < Findings::kMostAssertionBytes) {
    assertion_ += Cut(line, Findings::kMostAssertionBytes) + "\n";
  }
  if (EndsLocated(line, ": Skipped")) {
    SkipRemark(line);
  } else if (EndsLocated(line, ": Failure")) {
    if (current_.empty() && announced_) {
      findings_.Failure(fmt::format("a failure outside any test ({})", line));
    } else if (IsPlaceOfFailure(line)) {
      unanswered_ = Cut(line, Findings::kMostAssertionBytes);
    }
  } else if (line.starts_with("This program contains tests written using Google Test.") && current_.empty()) {
    findings_.Gap("GoogleTest printed its help and ran nothing; it does not know one of the flags");
  } else if (line.ends_with(" DISABLED TEST") || line.ends_with(" DISABLED TESTS")) {
    line = Trim(line);
    if (Consume(line, "YOU HAVE ")) {
      unnamed_skips += std::max<std::int64_t>(0, ConsumeNumber(line).value_or(0) - named_disabled_);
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
    wants_skip_detail_ = true;
  }
}

void GtestLog::AbandonTest() {
  const std::string assertion = std::exchange(assertion_, "");
  if (current_.empty()) {
    return;
  }
  if (!assertion.empty()) {
    findings_.Fail(current_, assertion);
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
