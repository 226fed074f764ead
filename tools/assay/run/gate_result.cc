#include "tools/assay/run/gate_result.h"

namespace assay {

void Describe(const Judgement& judgement, records::GateResult& result) {
  result.verdict = judgement.verdict;
  result.reason = judgement.reason;
  result.passed = judgement.passed;
  result.failed = judgement.failed;
  result.skipped = judgement.skipped;
  result.failed_tests = First(judgement.failed_tests, 100);
  result.skipped_tests = First(judgement.skipped_tests, 100);
  result.started = !judgement.never_ran && !(judgement.compile_error && judgement.passed == 0);
}

void Describe(const Gate& gate, const RunResult& run, records::GateResult& result) {
  Describe(run.judgement, result);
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
}

}  // namespace assay
