#include "tools/assay/store/store.h"

#include <unistd.h>

#include <algorithm>

#include "tools/assay/base/hash.h"

namespace assay {
namespace {

constexpr std::size_t kKeptLogs = 10, kKeptTrees = 100;

// Results are named TIME-DIGEST.jsonl.
std::string DigestInName(const std::string& name) {
  return name.ends_with(".jsonl") ? name.substr(name.find('-') + 1, 64) : "";
}

template <class R>
R ReadStored(const fs::path& file, std::string_view line) {
  try {
    return records::Read<R>(line);
  } catch (const Refused& error) {
    throw Refused(fmt::format("{} cannot be read ({}); remove it and run again", file.string(), error.what()));
  }
}

template <class R>
std::optional<R> FindStored(const fs::path& file) {
  return Stat(file) ? std::optional<R>(ReadStored<R>(file, ReadFile(file))) : std::nullopt;
}

}  // namespace

void Store::Add(const GateRun& run) const {
  const fs::path folder = state_ / "results" / run.result.gate;
  std::string text = records::Write(run.result) + "\n";
  for (const std::string& line : run.handed) {
    text += line + "\n";
  }
  WriteAtomic(folder / fmt::format("{:017}-{}.jsonl", run.result.finished_us, run.result.digest), text);
}

std::optional<std::string> Store::LatestDigest(const std::string& gate, const Strings& digests) const {
  std::optional<std::string> latest;
  for (const std::string& name : ListFolder(state_ / "results" / gate)) {
    const std::string digest = DigestInName(name);
    if (!digest.empty() && (digests.empty() || Has(digests, digest))) {
      latest = digest;
    }
  }
  return latest;
}

std::vector<GateRun> Store::Runs(const std::string& gate, const std::string& digest) const {
  std::vector<GateRun> runs;
  for (const std::string& name : ListFolder(state_ / "results" / gate)) {
    if (DigestInName(name) != digest) {
      continue;
    }
    const fs::path file = state_ / "results" / gate / name;
    const std::string text = ReadFile(file);
    const std::vector<std::string_view> lines = Split(text, '\n');
    GateRun& run = runs.emplace_back(ReadStored<records::GateResult>(file, lines.empty() ? "" : lines.front()));
    run.handed.assign(lines.begin() + 1, lines.end());
  }
  return runs;
}

fs::path Store::NextLog(const std::string& name) const {
  const fs::path folder = state_ / "logs" / name;
  const Strings old = ListFolder(folder);
  for (std::size_t i = 0; i + kKeptLogs <= old.size(); ++i) {
    const bool in_use = Stat(fs::path("/proc") / old[i].substr(old[i].find('-') + 1)).has_value();
    std::error_code ignored;
    if (!in_use) {
      fs::remove_all(folder / old[i], ignored);
    }
  }
  return folder / fmt::format("{}-{}", NowMicroseconds(), getpid());
}

std::string Store::AddTree(const Tree& tree) const {
  const std::string text = SerializeTree(tree);
  const std::string id = Sha256(text);
  const fs::path folder = state_ / "trees";
  if (Stat(folder / id)) {
    return id;
  }
  Strings old = ListFolder(folder);
  if (old.size() >= kKeptTrees) {
    std::error_code ignored;
    fs::remove(folder / std::ranges::min(
                            old, {},
                            [&](const std::string& name) { return Stat(folder / name).value_or(FileStat()).mtime_ns; }),
               ignored);
  }
  WriteAtomic(folder / id, text);
  return id;
}

std::optional<Tree> Store::FindTree(const std::string& id) const {
  const std::string text = id.empty() ? "" : ReadIfPresent(state_ / "trees" / id);
  return Sha256(text) == id ? std::optional<Tree>(ParseTree(text)) : std::nullopt;
}

fs::path Store::MutantFile(const std::string& digest, const std::string& mutant, const std::string& patch) const {
  return state_ / "mutants" / mutant / (Sha256(digest + patch).substr(0, 32) + ".json");
}

void Store::Add(const records::MutantResult& result) const {
  const fs::path file = MutantFile(result.digest, result.mutant, result.patch);
  if (result.outcome != records::Outcome::kNotMeasured || !Stat(file)) {
    WriteAtomic(file, records::Write(result) + "\n");
  }
}

std::optional<records::MutantResult> Store::FindMutant(const std::string& digest, const std::string& mutant,
                                                       const std::string& patch) const {
  return FindStored<records::MutantResult>(MutantFile(digest, mutant, patch));
}

void Store::Add(const records::FailFirst& result) const {
  const fs::path file = state_ / "fail-first" / (result.digest + ".json");
  if (result.verdict != Verdict::kNotMeasured || !Stat(file)) {
    WriteAtomic(file, records::Write(result) + "\n");
  }
}

std::optional<records::FailFirst> Store::FindFailFirst(const std::string& digest) const {
  return FindStored<records::FailFirst>(state_ / "fail-first" / (digest + ".json"));
}

void Store::AddProbe(const std::string& tree, const std::string& name, const std::string& records) const {
  WriteAtomic(state_ / "probes" / tree / (name + ".jsonl"), records);
}

Strings Store::Probes(const std::string& tree) const {
  Strings lines;
  for (const std::string& name : ListFolder(state_ / "probes" / tree)) {
    const std::string text = name.ends_with(".jsonl") ? ReadFile(state_ / "probes" / tree / name) : "";
    for (const std::string_view line : Split(text, '\n')) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

}  // namespace assay
