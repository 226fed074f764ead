// GoogleTest binaries, one or several to a command.
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class GtestReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Finish() override {
    log_.gtest.Finish();
    Findings& logged = log_.findings;
    NameSet started = std::move(logged.passed);
    logged.passed.clear();
    findings.Absorb("", logged);
    for (const std::string& test : started) {
      findings.Pass(test);
    }
    for (const Findings::Skipped& skip : logged.skipped) {
      started.insert(skip.test);
    }
    started.insert(logged.failed.begin(), logged.failed.end());

    if (log_.gtest.summaries == 0) {
      findings.Gap("the log has no GoogleTest summary");
    }
    if (log_.gtest.unnamed_skips && report_.skipped == 0) {
      findings.Gap("GoogleTest skipped tests that no report names");
    }
    if (log_.gtest.skipped_all) {
      for (const std::string& test : report_.ran) {
        if (!started.contains(test)) {
          findings.Skip({test, "", "never started"});
        }
      }
    }
    RequireReportOf(log_.gtest.brief ? report_.ran : started);
  }
};

}  // namespace

Runner GtestRunner() {
  return {
      .name = "gtest",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<GtestReader>(rules); },
      // Not by flags: GoogleTest 1.12 prints its help and exits 0 on one that it does not know.
      .steer =
          [](Env& env, const fs::path& reports) {
            env.emplace("GTEST_OUTPUT", "xml:" + reports.string() + "/");
            env.emplace("TEST_PREMATURE_EXIT_FILE", reports / kPrematureExitFile);
          }};
}

}  // namespace assay
