#include "tools/assay/nightly/run_history.h"

namespace assay {
namespace {

constexpr std::size_t kMostProblems = 1000;

// A result is handed on once the tests that follow it have gone by.
class FileReader {
 public:
  FileReader(const fs::path& file, const HistoryReader& reader, Strings& problems)
      : file_(file), reader_(reader), problems_(problems) {}

  void Read() {
    ReadRecordLines(file_, [&](Line line) { Take(std::move(line)); });
    HandOn();
  }

 private:
  void Take(Line line) {
    if (std::exchange(after_bad_line_, false)) {
      problems_.back() += "; the rest of its run is left out";
    }
    if (const auto* tests = std::get_if<TestLines>(&line)) {
      return NoteTests(*tests);
    }
    if (std::holds_alternative<OtherRecord>(line)) {
      return;
    }
    HandOn();
    if (auto* result = std::get_if<Result>(&line)) {
      then_.result = std::move(*result);
      is_waiting_ = true;
    } else if (const auto* merged = std::get_if<records::MergedRun>(&line)) {
      then_ = {merged->lane, merged->run};
      reader_.on_run(*merged);
    } else if (const auto* plan = std::get_if<records::ShardPlan>(&line)) {
      then_ = {plan->lane, plan->run};
    } else if (const auto* bad = std::get_if<BadLine>(&line)) {
      then_.lane_known = false;
      after_bad_line_ = true;
      problems_.push_back(bad->why);
    }
  }

  void NoteTests(const TestLines& lines) {
    if (!is_waiting_ || !can_read_again_ || !lines.AreOf(then_.result)) {
      return HandOn();
    }
    const std::int64_t begin = then_.tests ? then_.tests->begin : lines.begin;
    then_.tests = TestsPlace{file_, begin, lines.end};
  }

  void HandOn() {
    if (std::exchange(is_waiting_, false)) {
      reader_.on_result(then_);
    }
    then_.tests.reset();
  }

  const fs::path& file_;
  const HistoryReader& reader_;
  Strings& problems_;
  const bool can_read_again_ = Stat(file_).value_or(FileStat()).regular();
  PastResult then_;
  bool is_waiting_ = false, after_bad_line_ = false;
};

}  // namespace

Strings HistoryReader::Read(const fs::path& path) const {
  Strings problems;
  for (const fs::path& file : RecordFilesAt(path)) {
    FileReader(file, *this, problems).Read();
    if (problems.size() > kMostProblems) {
      problems.resize(kMostProblems);
      problems.emplace_back("more lines cannot be read");
    }
  }
  return problems;
}

bool HoldsResults(const fs::path& file) {
  bool found = false;
  if (Stat(file).value_or(FileStat()).regular()) {
    HistoryReader{[&](const PastResult&) { found = true; }}.Read(file);
  }
  return found;
}

}  // namespace assay
