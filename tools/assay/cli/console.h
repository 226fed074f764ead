// Where output goes: records or text on standard output, remarks and progress on standard error.
#pragma once

#include <map>
#include <memory>

#include "tools/assay/cli/progress_display.h"
#include "tools/assay/cli/result_files.h"
#include "tools/assay/process/file_lock.h"

namespace assay {

class Console {
 public:
  Console(bool json, std::string command);

  // With --json, and to the file of KeepRecordsIn.
  void EmitLine(const std::string& record);
  template <class R>
  void Emit(const R& record) {
    EmitLine(records::Write(record));
  }

  // The file reads as not measured until End.
  void KeepRecordsIn(const fs::path& file);

  // A last record, which is made from the exit code. A command that throws or is killed has none.
  void EndWith(std::function<std::string(int)> record) { last_ = std::move(record); }

  // A command that was interrupted, or that threw before this, leaves its file unfinished.
  int End(int exit_code);

  // Without --json. `Say` is for one line, and shows no control character.
  void Say(std::string_view line);
  void Print(std::string_view text);

  // Padded to `widths`. On a terminal, the cell that is `word` has its verdict's colour.
  void Row(const Strings& cells, const std::vector<std::size_t>& widths, std::string_view word = {},
           Verdict verdict = {});

  // On standard error, always.
  void Remark(std::string_view line);
  Progress Remarks();

  // What long work tells of its progress. It is shown from the first call of either on.
  std::shared_ptr<WorkMeter> Meter();
  Progress Activity();

  bool json() const { return json_; }

 private:
  void Write(std::FILE* stream, std::string_view text);

  bool json_, colour_;
  std::string command_;
  std::optional<RecordWriter> file_;
  std::function<std::string(int)> last_;
  const std::shared_ptr<WorkMeter> meter_ = std::make_shared<WorkMeter>();
  ProgressDisplay display_;
};

// The widths that fit every row.
std::vector<std::size_t> Widths(const std::vector<Strings>& rows);

// Counts outcomes by name, and keeps the worst verdict.
class Tally {
 public:
  void Add(std::string_view word, Verdict verdict);
  std::string Text() const;  // "2 pass, 1 fail"
  Verdict verdict() const { return counts_.empty() ? Verdict::kNotMeasured : worst_; }

 private:
  std::map<std::pair<Verdict, std::string>, int> counts_;
  Verdict worst_ = Verdict::kPass;
};

}  // namespace assay
