// Any program that writes JUnit XML.
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class JunitReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Finish() override {
    log_.is_echo = !log_.findings.command.empty() && report_.cases > 0;
    log_.CloseInto(findings);
    findings.DropEchoedSkips();
    RequireReportOf(report_.ran);
    if (report_.declared > report_.cases) {
      findings.Gap(fmt::format("the report announces {} and holds {}", Count(report_.declared, "test"), report_.cases));
    }
    // A retry is a second element for a test that the suite counts once.
    if (report_.declared > 0 && report_.declared < report_.cases) {
      for (const std::string& test : report_.repeated) {
        findings.Fail(test, "it was run again");
      }
    }
    for (const std::string& test : report_.cut) {
      findings.Skip(test, "its output is cut short in the report");
    }
  }
};

}  // namespace

Runner JunitRunner() {
  return {
      .name = "junit",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<JunitReader>(rules); },
      .steer = [](Command&, Env& env, const fs::path& reports) { env["ASSAY_REPORT"] = reports / "junit.xml"; }};
}

}  // namespace assay
