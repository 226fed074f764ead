#include "tools/assay/nightly/record_file.h"

#include <algorithm>

#include "tools/assay/evidence/evidence.h"

namespace assay {
namespace {

using records::ProbeResult;

Line ParseLine(std::string_view line) {
  // Most of a history is results as we wrote them, and finding the kind would parse each a second time.
  if (line.starts_with(R"({"kind":"gate_result",)")) {
    return records::Read<GateResult>(line);
  }
  const std::string kind = records::KindOfLine(line);
  if (kind == GateResult::kKind.name) {
    return records::Read<GateResult>(line);
  }
  if (kind == MutantResult::kKind.name) {
    return records::Read<MutantResult>(line);
  }
  if (kind == ProbeResult::kKind.name) {
    return records::Read<ProbeResult>(line);
  }
  if (kind == records::ShardPlan::kKind.name) {
    return records::Read<records::ShardPlan>(line);
  }
  if (kind == records::ShardEnd::kKind.name) {
    return records::Read<records::ShardEnd>(line);
  }
  if (kind == records::MergedRun::kKind.name) {
    return records::Read<records::MergedRun>(line);
  }
  if (kind == records::UnprovenTests::kKind.name) {
    return records::Read<records::UnprovenTests>(line);
  }
  if (kind == records::GeneratedSummary::kKind.name) {
    return records::Read<records::GeneratedSummary>(line);
  }
  return OtherRecord{std::string(line)};
}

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
  constexpr int kMostBadLines = 100;
  RecordFile file{name};
  int number = 0, bad = 0;
  for (const std::string_view line : Split(text, '\n')) {
    ++number;
    if (Trim(line).empty()) {
      continue;
    }
    try {
      file.lines.push_back(ParseLine(Trim(line)));
    } catch (const Refused& error) {
      const bool enough = ++bad == kMostBadLines;
      file.lines.emplace_back(BadLine{fmt::format("{}:{}: {}{}", name, number, Cut(error.what(), 300),
                                                  enough ? "; the rest of the file is not read" : "")});
      if (enough) {
        break;
      }
    }
  }
  return file;
}

RecordFile ReadRecordFile(const fs::path& file) { return ParseRecordFile(file, ReadText(file, kMaxRecordFileBytes)); }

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
