#include "tools/assay/run/gate_result.h"

#include <algorithm>

#include "tools/assay/runners/skip_tree.h"

namespace assay {
namespace {

constexpr std::size_t kMostNames = 100;
constexpr std::size_t kMostAssertions = 10;

std::string FirstLines(std::string_view assertion) {
  constexpr std::size_t kMostLines = 8;
  constexpr std::size_t kMostLineBytes = 200;
  Strings lines;
  for (const std::string_view line : Split(Trim(assertion), '\n')) {
    if (Trim(line).empty()) {
      continue;
    }
    if (lines.size() == kMostLines) {
      lines.emplace_back("...");
      break;
    }
    lines.push_back(Printable(Cut(Trim(line, "\r"), kMostLineBytes)));
  }
  return Join(lines, "\n");
}

// Tests of one name may have failed in several programs, and not each with an assertion.
std::string AssertionOf(const std::string& name, const Judgement& judgement) {
  const auto found = std::ranges::find_if(judgement.tests, [&](const TestResult& test) {
    return test.outcome == TestOutcome::kFailed && !test.reason.empty() && test.test == name;
  });
  return found == judgement.tests.end() ? "" : FirstLines(found->reason);
}

}  // namespace

void Describe(const Judgement& judgement, records::GateResult& result) {
  result.verdict = judgement.verdict;
  result.reason = judgement.reason;
  result.passed = judgement.passed;
  result.failed = judgement.failed;
  result.skipped = judgement.skipped;
  result.failed_tests = First(judgement.NamesOf(TestOutcome::kFailed), kMostNames);
  result.skipped_tests = First(judgement.NamesOf(TestOutcome::kSkipped), kMostNames);
  for (const std::string& name : First(result.failed_tests, kMostAssertions)) {
    result.assertions.push_back(AssertionOf(name, judgement));
  }
  result.started = !judgement.never_ran && !(judgement.compile_error && judgement.passed == 0);
}

void Describe(const Gate& gate, const RunResult& run, records::GateResult& result) {
  Describe(run.judgement, result);
  if (!gate.require_on.empty()) {
    result.skipped_ids = SkipTree::Of(run.judgement).Text();
  }
  result.gate = gate.name;
  result.runner = gate.rules.runner;
  result.command = gate.command.Text();
  result.finished_us = NowMicroseconds();
  result.build = run.build;
  result.files = run.key.files;
  result.created = run.created;
  result.log = run.log;
  result.in_place = run.in_place;
  result.unobserved = Printable(run.used.unobserved);
  if (!run.finished) {
    return;
  }
  result.exit_code = run.finished->ending.code;
  result.seconds = run.finished->seconds;
  result.lost = run.lost();
  result.programs = run.used.programs;
  result.executable_sha256 = run.used.executable;
  result.toolchain = run.used.toolchain;
  result.fetched = run.used.fetched;
  result.devices = run.used.devices;
  result.ignored = First(run.used.ignored, 100);
  result.card = run.key.cards.card;
  result.compute = run.key.cards.compute;
  result.driver = run.key.cards.driver;
  result.lease = gate.needs.exclusive;
  result.shared_card = run.shared_card;
  result.launches = run.card_use.launches;
  result.own_kernels = run.card_use.own_kernels;
  result.unwatched = Printable(run.card_use.unwatched);
  result.strict = run.card_use.strict_seed.has_value();
  result.strict_seed = run.card_use.strict_seed.value_or(0);
  result.not_strict = Printable(run.card_use.not_strict);
}

void ShortenAssertions(RunResult& run) {
  if (!run.root.has_relative_path()) {
    return;
  }
  const std::string root = run.root.native() + "/";
  for (TestResult& test : run.judgement.tests) {
    if (test.outcome == TestOutcome::kFailed) {
      test.reason = ReplaceAll(std::move(test.reason), root, "");
    }
  }
}

TestRecords TestsOf(const Gate& gate, const RunResult& run) {
  return run.stage == RunResult::Stage::kRan ? TestRecords(gate.name, run.judgement.tests) : TestRecords();
}

}  // namespace assay
