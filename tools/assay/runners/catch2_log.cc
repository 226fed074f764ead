#include "tools/assay/runners/catch2_log.h"

#include <algorithm>
#include <array>

#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

constexpr std::size_t kShortestRule = 39, kMostLinesOfAHeader = 40, kMostReasonBytes = 1000;

// A test may have left its own line open before it.
bool EndsWithRule(std::string_view line, char stroke) {
  return line.size() >= kShortestRule && line.find_first_not_of(stroke, line.size() - kShortestRule) == line.npos;
}

// A long name is wrapped, and goes on below the word after its colon. The sections follow, indented otherwise.
std::string NameIn(const Strings& header) {
  constexpr std::size_t kLastColumnOfAColon = 20;
  std::string name = header.front();
  const std::size_t colon = name.find(": ");
  for (auto line = std::next(header.begin()); line != header.end(); ++line) {
    const std::size_t indent = line->find_first_not_of(' ');
    const bool hangs = colon != std::string::npos && indent == colon + 2;
    if (!hangs && (indent != 0 || colon < kLastColumnOfAColon)) {
      break;
    }
    name += " " + line->substr(indent);
  }
  return name;
}

// "with expansion:", "explicitly with message:" and the like.
bool IsLabel(std::string_view line) {
  const auto starts = [line](std::string_view start) { return line.starts_with(start); };
  return line.ends_with(':') &&
         std::ranges::any_of(std::array{"with ", "explicitly with ", "due to ", "because no exception"}, starts);
}

}  // namespace

bool Catch2Log::Line(std::string_view line) {
  if (block_ != Block::kNone && (line.starts_with("  ") || IsLabel(line))) {
    return ContinueBlock(line);
  }
  EndBlock();
  Header(line);
  return StartBlock(line) || Banner(line) || Summary(line);
}

void Catch2Log::Finish() {
  EndBlock();
  run.Abandon();
}

// Version 3 starts with its seed. Version 2 is silent until it has something to show.
bool Catch2Log::Banner(std::string_view line) {
  if (line.starts_with("Randomness seeded to: ")) {
    const bool is_this_run = run.is_open() && (seed_line_.empty() || seed_line_ == line);  // A fork repeats it.
    if (!is_this_run) {
      run.Start();
    }
    seed_line_ = line;
    return true;
  }
  if (!line.ends_with(" host application.") || !Contains(line, " is a Catch")) {
    return false;
  }
  if (!run.is_open()) {
    run.Start();
    seed_line_.clear();
  }
  return true;
}

bool Catch2Log::Summary(std::string_view line) {
  if (std::exchange(follows_divider_, line.ends_with("=====")) && line == "No tests ran") {
    run.Sum({});
  } else if (Consume(line, "test cases: ") && Contains(line, " | ")) {
    run.Sum({.passed = CountOf(line, "passed"),
             .failed = CountOf(line, "failed"),
             .skipped = CountOf(line, "skipped"),
             .tolerated = CountOf(line, "failed as expected")});
  } else if (line.starts_with("All tests passed (") && Contains(line, " in ") && Contains(line, " test case")) {
    line.remove_prefix(line.find(" in ") + 4);
    run.Sum({.passed = ConsumeNumber(line).value_or(0)});
  } else {
    return false;
  }
  test_.clear();
  return true;
}

void Catch2Log::Header(std::string_view line) {
  if (EndsWithRule(line, '-')) {
    before_rule_ = std::exchange(after_rule_, {});
    follows_rule_ = true;
  } else if (follows_rule_ && EndsWithRule(line, '.') && !before_rule_.empty()) {
    test_ = NameIn(before_rule_);
    follows_rule_ = false;
    after_rule_.clear();
  } else if (follows_rule_ && after_rule_.size() < kMostLinesOfAHeader) {
    after_rule_.emplace_back(line);
  }
}

bool Catch2Log::StartBlock(std::string_view line) {
  if (EndsLocated(line, ": SKIPPED:")) {
    block_ = Block::kSkip;
  } else if (EndsLocated(line, ": FAILED:")) {
    block_ = Block::kFailure;
    run.Assertion(test_, line);
  }
  return block_ != Block::kNone;
}

// The end of a block is not marked, so all but the first line of a message may be a later test's output.
bool Catch2Log::ContinueBlock(std::string_view line) {
  if (block_ == Block::kFailure) {
    run.Assertion(test_, line);
    return false;
  }
  const bool is_first = reason_.empty();
  if (!IsLabel(line) && reason_.size() < kMostReasonBytes) {
    reason_ += line.substr(1);
  }
  return is_first;
}

void Catch2Log::EndBlock() {
  if (std::exchange(block_, Block::kNone) == Block::kSkip) {
    run.Skip(test_, std::exchange(reason_, ""));
  }
}

bool HasCatch2Option(const Strings& arguments, char letter, std::string_view name) {
  return std::ranges::any_of(arguments, [&](std::string_view word) {
    const std::string_view option = word.substr(0, word.find_first_of("=:"));
    return option.starts_with("--") ? option.substr(2) == name
                                    : option.starts_with('-') && Contains(option, {&letter, 1});
  });
}

}  // namespace assay
