#include "tools/assay/runners/rust_panics.h"

#include <algorithm>

namespace assay {
namespace {

constexpr std::size_t kMostPanics = 10'000, kMostBytesOfALine = 400;
constexpr std::size_t kMostPaths = 200'000, kMostSourceBytes = 4 * kMiB, kMostFunctionBytes = 20'000;
constexpr int kMostLinesOfAMessage = 8;

// For each name of a function, whether every function of that name looks for an error.
using Expectations = std::map<std::string, std::optional<bool>, std::less<>>;

// From the start of the text to the brace that closes its first block.
std::string_view FirstBlock(std::string_view text) {
  text = text.substr(0, kMostFunctionBytes);
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == '{' ? 1 : 0;
    if (text[at] == '}' && --depth == 0) {
      return text.substr(0, at);
    }
  }
  return text;
}

void ReadSource(std::string_view source, Expectations& expectations) {
  Regex function(R"(\bfn\s+(\w+))");
  Regex looks_for_error(
      R"(\b(?:is_err|unwrap_err|expect_err|is_panic|catch_unwind)\b|\bErr\(\w+\)\s*[=)]|(?i:poison))");
  for (std::size_t at = 0; function.Search(source, at); at = function.End()) {
    if (const auto known = expectations.find(function.Group(1)); known != expectations.end()) {
      const std::string_view body = FirstBlock(source.substr(function.End() - known->first.size()));
      known->second = known->second.value_or(true) && looks_for_error.Search(body);
    }
  }
}

void ReadSources(const fs::path& folder, Expectations& expectations) {
  std::size_t paths = 0;
  Walk(folder, [&](const std::string& path, const FileStat& stat) {
    if (stat.regular() && path.ends_with(".rs")) {
      ReadSource(ReadStart(folder / path, kMostSourceBytes), expectations);
    }
    const std::string name = fs::path(path).filename();
    return ++paths < kMostPaths && name != "target" && !name.starts_with('.');
  });
}

// A macro may make tests below the function's name, as in `f::case_1`, so the last part that is a function decides.
bool Expects(const Expectations& expectations, std::string_view test) {
  bool expects = false;
  for (const std::string_view part : Split(test, ':')) {
    expects = expectations.find(part)->second.value_or(expects);
  }
  return expects;
}

}  // namespace

void PanicLog::Line(std::string_view line) {
  if (Contains(line, " panicked at ") && panics_.size() < kMostPanics && start_.Search(line)) {
    panics_.push_back({std::string(start_.Group(1)), Cut(start_.Group(2), kMostBytesOfALine)});
    lines_left_ = kMostLinesOfAMessage;
  } else if (line == "stack backtrace:" || line.starts_with("note: run with `RUST_BACKTRACE")) {
    Interrupt();
  } else if (lines_left_ > 0) {
    --lines_left_;
    panics_.back().text += "\n" + Cut(line, kMostBytesOfALine);
  }
}

std::vector<Panic> PanicLog::Take() {
  Interrupt();
  return std::exchange(panics_, {});
}

std::string Describe(const std::vector<Panic>& panics) {
  constexpr std::size_t kMostShown = 3;  // The last one ended the test, and those before it may say why.
  Strings texts;
  for (std::size_t place = panics.size() - std::min(panics.size(), kMostShown); place < panics.size(); ++place) {
    texts.push_back(panics[place].text);
  }
  return Join(texts, "\n");
}

std::string AsSkipReason(const Panic& panic) { return "another thread " + ReplaceAll(panic.text, "\n", " "); }

bool StrayPanics::ReadFolder(std::string_view line) {
  if (!Consume(line, "assay: sources are in ")) {
    return false;
  }
  folder_ = line;
  return true;
}

void StrayPanics::Add(const TestId& test, const std::vector<Panic>& panics) {
  const auto is_stray = [&](const Panic& panic) { return panic.thread != test.name && panic.thread != "main"; };
  if (const auto stray = std::ranges::find_if(panics, is_stray); stray != panics.end()) {
    by_folder_[folder_].emplace(test, AsSkipReason(*stray));
  }
}

void StrayPanics::Finish(Findings& findings) const {
  for (const auto& [folder, tests] : by_folder_) {
    Expectations expectations;
    for (const auto& [test, reason] : tests) {
      std::ranges::for_each(Split(test.name, ':'), [&](std::string_view part) { expectations[std::string(part)]; });
    }
    if (Stat(folder)) {
      ReadSources(folder, expectations);
    }
    for (const auto& [test, reason] : tests) {
      if (!Expects(expectations, test.name)) {
        findings.Skip(test, reason);
      }
    }
  }
}

}  // namespace assay
