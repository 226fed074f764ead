// A script. Each line that matches its pass_line is one passed test.
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class PlainReader : public RunReader {
 public:
  explicit PlainReader(const Rules& rules) : RunReader(rules, true), pattern_(rules.pass_line), pass_(pattern_) {}

  void Line(std::string_view line) override {
    RunReader::Line(line);
    if (!pattern_.empty() && (pass_.Search(line) || pass_.Search(WithoutTestNumber(line)))) {
      ++findings.unnamed_passes;
    }
  }

  void Finish() override {
    log_.CloseInto(findings);
    if (pattern_.empty()) {
      findings.Gap("a plain gate needs a pass_line, since an exit code does not show that it ran");
    }
    if (findings.unnamed_passes == 0) {
      findings.Gap(fmt::format("no line matches the pass_line '{}'", pattern_));
    }
  }

 private:
  std::string pattern_;
  Regex pass_;
};

}  // namespace

Runner PlainRunner() {
  return {
      .name = "plain",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<PlainReader>(rules); },
      .has_report = false,
      .reads_pass_line = true};
}

}  // namespace assay
