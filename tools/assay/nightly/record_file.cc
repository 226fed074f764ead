#include "tools/assay/nightly/record_file.h"

#include <algorithm>

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/nightly/record_lines.h"

namespace assay {
namespace {

using records::ProbeResult;
using records::TestResult;

template <class Record, class... Others>
Line ParseAs(std::string_view kind, std::string_view line) {
  if (kind == Record::kKind.name) {
    return records::Read<Record>(line);
  }
  if constexpr (sizeof...(Others) > 0) {
    return ParseAs<Others...>(kind, line);
  }
  return OtherRecord{std::string(line)};
}

// Most of a history is records as we wrote them, and finding the kind would parse each a second time.
std::string KindOf(std::string_view line) {
  if (line.starts_with(R"({"kind":"gate_result",)")) {
    return GateResult::kKind.name;
  }
  return line.starts_with(R"({"kind":"test_result",)") ? TestResult::kKind.name : records::KindOfLine(line);
}

// Takes a file's bytes in pieces of any size.
class LineParser {
 public:
  LineParser(const std::string& name, std::function<void(Line)> visit)
      : name_(name),
        visit_(std::move(visit)),
        lines_(name, kMaxRecordFileBytes, [this](const RecordLines::Line& line) { Take(line); }) {}
  LineParser(const LineParser&) = delete;

  void Feed(std::string_view piece) { lines_.Feed(piece); }
  void Finish() {
    lines_.Finish();
    HandOverTests();
  }

  std::int64_t bytes_of_tests() const { return bytes_of_tests_; }

 private:
  static constexpr int kMostBadLines = 100;

  void Take(const RecordLines::Line& line) {
    if (bad_lines_ == kMostBadLines) {
      return;
    }
    if (ReadPlainTest(line.text, test_)) {
      return GatherTest(line);
    }
    std::optional<Line> other = ParseUnlessTest(line);
    if (!other) {
      return GatherTest(line);
    }
    HandOverTests();
    visit_(std::move(*other));
  }

  std::optional<Line> ParseUnlessTest(const RecordLines::Line& line) {
    try {
      const std::string kind = KindOf(line.text);
      if (kind == TestResult::kKind.name) {
        test_ = records::Read<TestResult>(line.text);
        return std::nullopt;
      }
      return ParseAs<GateResult, MutantResult, ProbeResult, records::ShardPlan, records::ShardEnd, records::MergedRun,
                     records::UnprovenTests, records::GeneratedSummary, records::UnfinishedRun>(kind, line.text);
    } catch (const Refused& error) {
      const bool enough = ++bad_lines_ == kMostBadLines;
      return BadLine{fmt::format("{}:{}: {}{}", name_, line.number, Cut(error.what(), 300),
                                 enough ? "; the rest of the file is not read" : "")};
    }
  }

  void GatherTest(const RecordLines::Line& line) {
    if (test_.gate != gathered_.gate || piece_.size() >= TestRecords::kPieceBytes) {
      HandOverTests();
    }
    if (piece_.empty()) {
      gathered_ = {.gate = test_.gate, .begin = line.begin};
    } else {
      piece_ += '\n';
    }
    piece_ += line.text;
    gathered_.end = line.end;
    bytes_of_tests_ += line.end - line.begin;
  }

  void HandOverTests() {
    if (piece_.empty()) {
      return;
    }
    gathered_.tests.AddPiece(piece_);
    piece_.clear();
    visit_(std::exchange(gathered_, {}));
  }

  std::string name_;
  std::function<void(Line)> visit_;
  RecordLines lines_;
  int bad_lines_ = 0;
  TestResult test_;  // The latest.
  TestLines gathered_;
  std::string piece_;  // The text of those.
  std::int64_t bytes_of_tests_ = 0;
};

}  // namespace

bool TestLines::AreOf(const Result& result) const {
  const auto* run = std::get_if<GateResult>(&result);
  return run != nullptr && run->gate == gate;
}

bool IsItem(std::string_view item) {
  return item.starts_with(GateItem("")) || item.starts_with(MutantItem("")) || item.starts_with(ProbeItem(""));
}

std::string ItemOf(const Result& result) {
  if (const auto* gate = std::get_if<GateResult>(&result)) {
    return GateItem(gate->gate);
  }
  if (const auto* mutant = std::get_if<MutantResult>(&result)) {
    return MutantItem(mutant->mutant);
  }
  return ProbeItem(std::get<ProbeResult>(result).probe);
}

Verdict VerdictOf(const Result& result) {
  if (const auto* gate = std::get_if<GateResult>(&result)) {
    return gate->verdict;
  }
  if (const auto* probe = std::get_if<ProbeResult>(&result)) {
    return probe->verdict;
  }
  const auto& mutant = std::get<MutantResult>(result);
  const bool generated = !mutant.file.empty();  // Nobody promised that such a mutant compiles.
  return generated && mutant.outcome == Outcome::kNotBuilt ? Verdict::kPass : VerdictOf(mutant.outcome);
}

std::int64_t FinishedUs(const Result& result) {
  return std::visit([](const auto& record) { return record.finished_us; }, result);
}

std::string WriteResult(const Result& result) {
  return std::visit([](const auto& record) { return records::Write(record); }, result);
}

bool Measured(const Result& result) {
  const auto* gate = std::get_if<GateResult>(&result);
  if (gate != nullptr && gate->verdict == Verdict::kFail) {
    return gate->exit_code != -1 && gate->started;
  }
  if (const auto* probe = std::get_if<ProbeResult>(&result); probe != nullptr && !probe->started) {
    return false;
  }
  return VerdictOf(result) != Verdict::kNotMeasured;
}

Result Unmeasured(std::string_view item, const std::string& reason, std::int64_t now_us) {
  if (Consume(item, GateItem(""))) {
    return GateResult{.gate = std::string(item), .reason = reason, .finished_us = now_us};
  }
  if (Consume(item, MutantItem(""))) {
    return MutantResult{.mutant = std::string(item), .reason = reason, .finished_us = now_us};
  }
  Consume(item, ProbeItem(""));
  return ProbeResult{.probe = std::string(item), .reason = reason, .finished_us = now_us};
}

RecordFile ParseRecordFile(const std::string& name, std::string_view text) {
  RecordFile file{name};
  LineParser parser(name, [&](Line line) { file.lines.push_back(std::move(line)); });
  parser.Feed(text);
  parser.Finish();
  return file;
}

RecordFile ReadRecordFile(const fs::path& path) {
  RecordFile file{path};
  LineParser parser(path, [&](Line line) { file.lines.push_back(std::move(line)); });
  std::int64_t bytes = 0;
  ReadPieces(path, [&](std::string_view piece) {
    parser.Feed(piece);
    bytes += std::ssize(piece);
    if (std::cmp_greater(bytes - parser.bytes_of_tests(), kMaxRecordFileBytes)) {
      throw Refused(
          fmt::format("{} is larger than the limit of {} MiB beside its tests", file.name, kMaxRecordFileBytes / kMiB));
    }
  });
  parser.Finish();
  return file;
}

void ReadRecordLines(const fs::path& file, const std::function<void(Line)>& visit) {
  LineParser parser(file, visit);
  ReadPieces(file, [&](std::string_view piece) { parser.Feed(piece); });
  parser.Finish();
}

void ReadTestsAt(const TestsPlace& place, const TestVisitor& visit) {
  LineParser parser(place.file, [&](const Line& line) {
    if (const auto* lines = std::get_if<TestLines>(&line)) {
      lines->tests.ForEach(visit);
    }
  });
  ReadPiecesAt(place, [&](std::string_view piece) { parser.Feed(piece); });
  parser.Finish();
}

std::vector<fs::path> RecordFilesAt(const fs::path& path) {
  if (!Stat(path).value_or(FileStat()).folder()) {
    return {path};
  }
  std::vector<fs::path> files;
  Walk(path, [&](const std::string& below, const FileStat& stat) {
    const bool hidden = fs::path(below).filename().native().starts_with('.');
    if (!hidden && !stat.folder() && below.ends_with(".jsonl")) {
      files.push_back(path / below);
    }
    return !hidden;
  });
  std::ranges::sort(files);
  return files;
}

}  // namespace assay
