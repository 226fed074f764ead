// The verdict on one run, from how it ended, its log and its reports together.
#pragma once

#include "tools/assay/base/ending.h"
#include "tools/assay/runners/lines.h"
#include "tools/assay/runners/runner.h"

namespace assay {

struct Judgement {
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  std::int64_t passed = 0, failed = 0, skipped = 0;
  Strings passed_tests, failed_tests, skipped_tests;
  // It failed, no test said so, and the tests seem not to have started, or not to have compiled. That shows nothing of
  // them.
  bool never_ran = false, compile_error = false;
};

class Judge {
 public:
  explicit Judge(Rules rules);
  Judge(const Judge&) = delete;

  void Log(std::string_view bytes);
  void LogFile(const fs::path& path);
  void Report(const fs::path& path);
  void Failure(std::string_view reason) { reader_->findings.Failure(reason); }
  void Gap(std::string_view reason) { reader_->findings.Gap(reason); }
  const RunReader& reader() const { return *reader_; }

  Judgement Finish(const Ending& ending);

 private:
  void Guarded(const std::function<void()>& step);

  Rules rules_;
  std::unique_ptr<RunReader> reader_;
  LineSplitter lines_;
};

}  // namespace assay
