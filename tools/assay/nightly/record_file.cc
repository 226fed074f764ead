#include "tools/assay/nightly/record_file.h"

#include <algorithm>

#include "tools/assay/evidence/evidence.h"

namespace assay {
namespace {

using records::ProbeResult;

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

Line ParseLine(std::string_view line) {
  // Most of a history is results as we wrote them, and finding the kind would parse each a second time.
  if (line.starts_with(R"({"kind":"gate_result",)")) {
    return records::Read<GateResult>(line);
  }
  return ParseAs<GateResult, MutantResult, ProbeResult, records::ShardPlan, records::ShardEnd, records::MergedRun,
                 records::UnprovenTests, records::GeneratedSummary, records::UnfinishedRun>(records::KindOfLine(line),
                                                                                            line);
}

// Takes a file's bytes in pieces of any size.
class LineParser {
 public:
  LineParser(std::string name, std::function<void(Line)> visit) : name_(std::move(name)), visit_(std::move(visit)) {}

  void Feed(std::string_view piece) {
    for (std::size_t end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      line_ += piece.substr(0, end);
      EndLine();
      piece.remove_prefix(end + 1);
    }
    line_ += piece;
    if (line_.size() > kMaxRecordFileBytes) {
      throw Refused(fmt::format("{} has a line of more than {} MiB", name_, kMaxRecordFileBytes / kMiB));
    }
  }

  void EndLine() {
    std::string_view text = line_;
    if (++number_ == 1) {
      RefuseUtf16(text, name_);
      text = WithoutBom(text);
    }
    text = Trim(text);
    if (!text.empty() && bad_lines_ < kMostBadLines) {
      visit_(Parsed(text));
    }
    line_.clear();
  }

 private:
  static constexpr int kMostBadLines = 100;

  Line Parsed(std::string_view text) {
    try {
      return ParseLine(text);
    } catch (const Refused& error) {
      const bool enough = ++bad_lines_ == kMostBadLines;
      return BadLine{fmt::format("{}:{}: {}{}", name_, number_, Cut(error.what(), 300),
                                 enough ? "; the rest of the file is not read" : "")};
    }
  }

  std::string name_, line_;
  std::function<void(Line)> visit_;
  std::int64_t number_ = 0;
  int bad_lines_ = 0;
};

}  // namespace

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
  parser.EndLine();
  return file;
}

RecordFile ReadRecordFile(const fs::path& file) { return ParseRecordFile(file, ReadFile(file, kMaxRecordFileBytes)); }

void ReadRecordLines(const fs::path& file, const std::function<void(Line)>& visit) {
  LineParser parser(file, visit);
  ReadPieces(file, [&](std::string_view piece) { parser.Feed(piece); });
  parser.EndLine();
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
