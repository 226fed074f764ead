// The verdict on one run, from how it ended, its log and its reports together.
#pragma once

#include "tools/assay/base/ending.h"
#include "tools/assay/runners/lines.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/runners/tool_logs.h"

namespace assay {

class Judge {
 public:
  // `compute` is that of the cards that the run held, as "9.0" or "8.6+9.0".
  explicit Judge(Rules rules, std::string compute = "");
  Judge(const Judge&) = delete;

  // What was executed, so that a test which its arguments filter out is not taken for a skip.
  // With `ask`, its programs are looked at too.
  void Executed(const Strings& argv, const Env& env, AskProgram ask = nullptr);
  // Has it read no further than the line that fails the run, so that the verdict does not depend on how soon the
  // command is ended.
  void StopAtFailure() { stops_at_failure_ = true; }
  bool has_stopped() const { return has_stopped_; }
  void Log(std::string_view bytes);
  void EndLog() { lines_.Finish(); }
  void LogFile(const fs::path& path);
  void Report(const fs::path& path);
  // Reads the logs that tools wrote to files of their own.
  void FilesWritten(const std::vector<WrittenFile>& files);
  // A test program among these that gave no summary has stopped early.
  void ProgramsStarted(std::vector<StartedProgram> started) { started_ = std::move(started); }
  void Failure(std::string_view reason) { reader_->findings.Failure(reason); }
  void Gap(std::string_view reason) { reader_->findings.Gap(reason); }
  const RunReader& reader() const { return *reader_; }

  Judgement Finish(const Ending& ending);

 private:
  void Line(std::string_view line);
  void CheckStartedPrograms();
  void Guarded(const std::function<void()>& step);

  Rules rules_;
  std::string compute_;
  std::unique_ptr<RunReader> reader_;
  LineSplitter lines_;
  std::vector<StartedProgram> started_;
  bool stops_at_failure_ = false, has_stopped_ = false;
};

}  // namespace assay
