#include "tools/assay/cli/shared.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "tools/assay/cli/show_tests.h"
#include "tools/assay/evidence/block.h"
#include "tools/assay/runners/judge.h"

namespace assay {
namespace {

std::vector<int> ExitCodes(const Strings& texts) {
  std::vector<int> codes;
  for (std::string_view text : texts) {
    const std::int64_t code = ConsumeNumber(text).value_or(0);
    if (code < 1 || code > 255 || !text.empty()) {
      throw Refused("--not-measured-exit is from 1 to 255");
    }
    codes.push_back(static_cast<int>(code));
  }
  return codes;
}

std::string CardWork(const GateResult& result) {
  std::string text = fmt::format("{} launch{}, {} of the tree", result.launches, result.launches == 1 ? "" : "es",
                                 Count(result.own_kernels, "kernel"));
  if (result.strict) {
    text += result.not_strict.empty() ? "; strict" : "; strict, except where " + result.not_strict;
  }
  return text;
}

}  // namespace

void RuleFlags::Declare(Options& options) {
  options.Optional("--runner", "RUNNER", runner_, RunnerNames());
  options.Optional("--pass-line", "REGEX", pass_line_, "For plain: the line that shows a pass");
  options.Repeated("--skip-line", "REGEX", skip_lines_, "Another line that shows a skip");
  options.Repeated("--fail-line", "REGEX", fail_lines_, "Another line that shows a failure");
  options.Repeated("--allow-skip", "TEST", allow_skip_, "A test that may skip");
  options.Repeated("--allow-skip-reason", "TEXT", allow_skip_reasons_, "Any test may skip if its reason holds this");
  options.Repeated("--require-test", "TEST", require_tests_, "A test that must pass");
  options.Repeated("--not-measured-exit", "N", exits_, "An exit code that means not measured");
  options.Integer("--min-tests", "N", min_tests_, 0, INT32_MAX, "The fewest tests that must pass");
}

bool RuleFlags::given() const {
  const auto is_given = [](const Strings& values) { return !values.empty(); };
  const std::array lists = {skip_lines_, fail_lines_, allow_skip_, allow_skip_reasons_, require_tests_, exits_};
  return runner_ || pass_line_ || min_tests_ || std::ranges::any_of(lists, is_given);
}

Rules RuleFlags::Read() const {
  if (!runner_) {
    throw Refused("--runner is required: " + RunnerNames());
  }
  if (pass_line_ && !FindRunner(*runner_).reads_pass_line) {
    throw Refused("--pass-line is for --runner plain");
  }
  Rules rules{.runner = *runner_, .pass_line = pass_line_.value_or(""), .min_tests = min_tests_.value_or(1)};
  if (!skip_lines_.empty()) {
    rules.skip_lines = skip_lines_;
  }
  if (!fail_lines_.empty()) {
    rules.fail_lines = fail_lines_;
  }
  for (const std::string& test : allow_skip_) {
    rules.allow_skip.push_back({.test = test});
  }
  for (const std::string& reason : allow_skip_reasons_) {
    rules.allow_skip.push_back({.reason = reason});
  }
  const auto is_blank = [](const Allowance& allowance) { return Trim(allowance.test + allowance.reason).empty(); };
  if (std::ranges::any_of(rules.allow_skip, is_blank) || Has(require_tests_, "")) {
    throw Refused("--allow-skip, --allow-skip-reason and --require-test need a text that is not empty");
  }
  rules.require_tests = require_tests_;
  if (!exits_.empty()) {
    rules.not_measured_exits = ExitCodes(exits_);
  }
  const Judge checked(rules);  // Refuses a bad runner or pattern before anything runs.
  return rules;
}

std::optional<Workspace> WorkspaceIfAny() { return FindRoot() ? std::optional(Workspace::Open()) : std::nullopt; }

void KeepRecords(const Workspace& workspace, const std::optional<std::string>& out, Console& console) {
  if (!out) {
    return;
  }
  workspace.NoteWritten(*out);
  console.KeepRecordsIn(*out);
}

void RemarkOnUntracked(const Strings& untracked, Console& console) {
  if (untracked.empty()) {
    return;
  }
  console.Remark(
      fmt::format("note: untracked files are inputs: {}. The evidence holds for a commit that has them; "
                  "commit, ignore or remove them.",
                  Some(untracked, 10)));
}

void ShowLogEnd(const fs::path& log, Console& console) {
  constexpr std::int64_t kBytes = 8192;
  constexpr std::size_t kLines = 15;
  const std::optional<FileStat> stat = Stat(log);
  if (!stat || console.json()) {
    return;
  }
  std::string end(kBytes, '\0');
  end.resize(std::max<ssize_t>(
      0, pread(Open(log, O_RDONLY).get(), end.data(), kBytes, std::max<std::int64_t>(0, stat->size - kBytes))));
  std::deque<std::string> lines;
  LineSplitter splitter([&](std::string_view line) {
    lines.push_back(Cut(line, 200));
    if (lines.size() > kLines) {
      lines.pop_front();
    }
  });
  splitter.Add(end);
  splitter.Finish();
  for (const std::string& line : lines) {
    console.Say("    | " + line);
  }
}

std::string Near(const fs::path& path) { return Within(fs::current_path(), path).value_or(path); }

void ShowResult(const GateResult& result, std::size_t name_width, Console& console, const std::string& host) {
  std::string counts = fmt::format("{} passed", result.passed);
  if (result.failed > 0) {
    counts += fmt::format(", {} failed", result.failed);
  }
  if (result.skipped > 0) {
    counts += fmt::format(", {} skipped", result.skipped);
  }
  const std::string time = result.reused        ? "reused: nothing that it read has changed"
                           : result.seconds > 0 ? fmt::format("{:.2f} s", result.seconds)
                                                : "";
  const std::string_view verdict = Name(result.verdict);
  const std::string where(host.empty() ? result.card : Trim(result.card + " on " + host));
  console.Row({std::string(verdict), result.gate, counts, time, where}, {12, name_width, 10, 8}, verdict,
              result.verdict);
  if (result.in_place) {
    console.Say("    built in place");
  }
  if (result.launches > 0 || result.strict) {
    console.Say("    " + CardWork(result));
  }
  if (!result.unwatched.empty()) {
    console.Say("    the card was not watched: " + result.unwatched);
  }
  if (result.shared_card) {
    console.Say("    ran beside other programs on the card");
  }
  if (!result.unobserved.empty()) {
    console.Say("    not observed: " + result.unobserved);
  }
  if (result.verdict == Verdict::kPass) {
    return;
  }
  console.Say("    " + result.reason);
  ShowAssertions(result, console);
  if (result.log.empty()) {
    return;
  }
  if (result.verdict == Verdict::kFail && !AssertionsExplain(result)) {
    ShowLogEnd(result.log, console);
  }
  console.Say("    log: " + Near(result.log));
}

Evidence ReadEvidence(const Strings& files) {
  if (files.empty()) {
    throw Refused("name a file that holds evidence, or - for standard input");
  }
  Evidence evidence;
  BlockReader reader;
  for (const std::string& file : files) {
    reader.ReadAll(ReadText(file, kMaxBodyBytes), file, evidence);
  }
  return evidence;
}

}  // namespace assay
