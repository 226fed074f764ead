#include "tools/assay/store/migration.h"

#include <algorithm>
#include <ranges>

#include "tools/assay/process/file_lock.h"
#include "tools/assay/store/store.h"

namespace assay {
namespace {

Strings LinesOf(const fs::path& file, char separator = '\n') {
  const std::string text = ReadIfPresent(file);
  const std::vector<std::string_view> lines = Split(text, separator);
  return {lines.begin(), lines.end()};
}

std::vector<fs::path> FilesIn(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  for (const std::string& name : ListFolder(folder)) {
    if (name.ends_with(extension)) {
      files.push_back(folder / name);
    }
  }
  return files;
}

// results/GATE/TIME-DIGEST.jsonl
void MoveGates(const fs::path& state) {
  for (const std::string& gate : ListFolder(state / "results")) {
    for (const fs::path& file : FilesIn(state / "results" / gate, ".jsonl")) {
      const std::string name = file.stem();
      Shelf(state, ShelfKind::kGate, gate).Add(name.substr(name.find('-') + 1), LinesOf(file));
      fs::remove(file);
    }
  }
}

// mutants/NAME/CONTENT.json, beside the logs.
void MoveCuratedMutants(const fs::path& state) {
  for (const std::string& mutant : ListFolder(state / "mutants")) {
    for (const fs::path& file : FilesIn(state / "mutants" / mutant, ".json")) {
      Shelf(state, ShelfKind::kMutant, mutant).Add(file.stem(), LinesOf(file));
      fs::remove(file);
    }
  }
}

// generated/results/KEY, with a line for each mutant, and generated/latest.jsonl.
void MoveGeneratedMutants(const fs::path& state) {
  for (const fs::path& file : FilesIn(state / "generated/results", "")) {
    for (const std::string& line : LinesOf(file)) {
      try {
        const auto result = records::Read<records::MutantResult>(line);
        ShelfOf(state, result).Add(ContentOf(result), {line});
      } catch (const Refused&) {  // The line was cut short by a crash.
      }
    }
    fs::remove(file);
  }
  if (const fs::path latest = state / "generated/latest.jsonl"; Stat(latest)) {
    Shelf(state, ShelfKind::kCampaign, kOnly).Add(kOnly, LinesOf(latest));
  }
}

// fail-first/DIGEST.json, beside the logs.
void MoveProofs(const fs::path& state) {
  for (const fs::path& file : FilesIn(state / "fail-first", ".json")) {
    Shelf(state, ShelfKind::kProof, file.stem()).Add(file.stem(), LinesOf(file));
    fs::remove(file);
  }
}

// probes/TREE/NAME.jsonl
void MoveProbes(const fs::path& state) {
  for (const std::string& tree : ListFolder(state / "probes")) {
    for (const fs::path& file : FilesIn(state / "probes" / tree, ".jsonl")) {
      Shelf(state, ShelfKind::kProbe, file.stem()).Add(tree, LinesOf(file));
    }
  }
}

// tests/GATE.all and tests/GATE.red
void MoveTests(const fs::path& state) {
  for (const fs::path& all : FilesIn(state / "tests", ".all")) {
    const TestHistory history{LinesOf(all, '\0'), LinesOf(fs::path(all).replace_extension(".red"), '\0')};
    Shelf(state, ShelfKind::kTests, all.stem()).Add(kOnly, {records::Write(history)});
  }
}

}  // namespace

void MigrateResults(const fs::path& state) {
  const Strings old = {"results", "generated/results", "generated/latest.jsonl", "probes", "tests"};
  const auto present = [&](const std::string& name) { return Stat(state / name).has_value(); };
  const bool logs_may_hold_results = !present("store") && (present("mutants") || present("fail-first"));
  if (!logs_may_hold_results && std::ranges::none_of(old, present)) {
    return;
  }
  FileLock lock(state / "migration.lock");
  lock.Lock("moving stored results", 600, [](const std::string&) {});
  fs::create_directories(state / "results");  // It is removed last, so it shows a move that was cut off.
  MoveGates(state);
  MoveCuratedMutants(state);
  MoveGeneratedMutants(state);
  MoveProofs(state);
  MoveProbes(state);
  MoveTests(state);
  fs::create_directories(state / "store");

  for (const std::string& name : std::views::reverse(old)) {
    fs::remove_all(state / name);
  }
}

}  // namespace assay
