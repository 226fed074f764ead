// GoogleTest binaries, one or several to a command.
#include "tools/assay/base/glob.h"
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class GtestReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Finish() override {
    log_.End();
    log_.findings.unnamed_passes = 0;  // They are of other frameworks.
    findings.Merge(log_.findings);
    NameSet started;
    for (const auto& [id, test] : log_.findings.tests()) {
      started.insert(started.end(), id.name);
    }

    if (log_.gtest.summaries == 0) {
      findings.Gap("the log has no GoogleTest summary");
    }
    if (log_.gtest.unnamed_skips > 0 && report_.skipped == 0) {
      findings.Gap("GoogleTest skipped tests that no report names");
    }
    if (log_.gtest.skipped_all) {
      for (const std::string& test : report_.ran) {
        if (!started.contains(test)) {
          findings.Skip(test, "never started");
        }
      }
    }
    RequireReportOf(log_.gtest.brief ? report_.ran : started);
  }
};

// Not by flags: GoogleTest 1.12 prints its help and exits 0 on one that it does not know.
void Steer(Command& /*command*/, Env& env, const fs::path& reports) {
  env.emplace("GTEST_OUTPUT", "xml:" + reports.string() + "/");
  env.emplace("TEST_PREMATURE_EXIT_FILE", reports / kPrematureExitFile);
}

bool Select(const Rules& /*rules*/, const TestFilter& filter, Command& /*command*/, Env& env) {
  if (filter.stop_at_failure) {
    env.emplace("GTEST_FAIL_FAST", "1");
  }
  if (filter.tests.empty()) {
    return false;
  }
  env["GTEST_FILTER"] = Join(filter.tests, ":");
  return true;
}

Strings ReportsAskedFor(const Command& command, const Env& env) {
  Strings words = command.Words(env);
  words.push_back(Lookup(env, "GTEST_OUTPUT"));
  Strings patterns;
  for (std::string_view word : words) {
    if (Consume(word, "xml:")) {
      patterns.push_back(LiteralPattern(word).substr(1) + (word.ends_with('/') ? "*.xml" : ""));
    }
  }
  return patterns;
}

}  // namespace

Runner GtestRunner() {
  return {
      .name = "gtest",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<GtestReader>(rules); },
      .steer = Steer,
      .select = Select,
      .reports_asked_for = ReportsAskedFor,
      .stops_itself = true};
}

}  // namespace assay
