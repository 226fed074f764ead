#include "tools/assay/store/store.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/evidence/decision.h"
#include "tools/assay/store/kept_tests.h"
#include "tools/assay/store/migration.h"

namespace assay {
namespace {

using records::FailFirst;
using records::GateResult;
using records::MutantResult;

constexpr std::size_t kKeptTrees = 100;
constexpr std::size_t kKeptKeys = 10;
constexpr std::size_t kKeptOfAGeneratedMutant = 8;

constexpr const char* kLost =
    "a run began and stored no result: it was killed, ran out of disk space, or is still going";

template <class R>
R Parse(const Shelf::Item& item, const Strings& records, std::size_t line = 0) {
  try {
    return records::Read<R>(line < records.size() ? records[line] : "");
  } catch (const Refused& error) {
    throw Refused(fmt::format("{} cannot be read ({}); remove it and run again", item.file.string(), error.what()));
  }
}

// What the rules below need to know of each kind of result.

template <class R>
struct Stored {
  R result;
  Strings handed;
  std::int64_t order = 0;
};

Verdict VerdictIn(const GateResult& result) { return result.verdict; }
Verdict VerdictIn(const FailFirst& result) { return result.verdict; }
Verdict VerdictIn(const MutantResult& result) { return VerdictOf(result.outcome); }

GateResult LostAfter(const GateResult& last) {
  return {.gate = last.gate,
          .reason = kLost,
          .runner = last.runner,
          .command = last.command,
          .digest = last.digest,
          .definition = last.definition,
          .tree = last.tree,
          .narrowed = last.narrowed,
          .lost = true};
}

FailFirst LostAfter(const FailFirst& last) {
  return {.gate = last.gate, .reason = kLost, .base = last.base, .digest = last.digest};
}

MutantResult LostAfter(const MutantResult& last) {
  return {.mutant = last.mutant,
          .gate = last.gate,
          .reason = kLost,
          .digest = last.digest,
          .patch = last.patch,
          .lost = true};
}

template <class R>
std::vector<Stored<R>> ReadInOrder(const Shelf& shelf, const std::string& content) {
  std::vector<Stored<R>> all;
  for (const Shelf::Item& item : shelf.ItemsOf(content)) {
    const std::int64_t earliest_us = all.empty() ? 0 : all.back().result.finished_us + 1;
    if (item.finished) {
      const Strings records = item.Records();
      R result = Parse<R>(item, records);
      all.push_back({std::move(result), {records.begin() + 1, records.end()}, item.order});
    } else if (!all.empty()) {
      all.push_back({LostAfter(all.back().result), {}, item.order});
      all.back().result.finished_us = item.order;
      std::erase_if(all, [](const Stored<R>& stored) { return VerdictIn(stored.result) == Verdict::kPass; });
    } else {
      continue;
    }
    all.back().result.finished_us = std::max(all.back().result.finished_us, earliest_us);
  }
  return all;
}

// Clocks are all there is to order two machines' results by. One that is dated in the future has no known place: a
// failure then goes last, and anything else first.
template <class R>
void ImportTo(const Shelf& shelf, const std::string& content, R result, Strings handed) {
  const std::vector<Stored<R>> here = ReadInOrder<R>(shelf, content);
  const std::int64_t now_us = NowMicroseconds();
  if (result.finished_us > now_us) {
    const bool first = !here.empty() && VerdictIn(result) != Verdict::kFail;
    result.finished_us = first ? std::min(now_us, here.front().result.finished_us - 1) : now_us;
  }
  handed.insert(handed.begin(), records::Write(result));
  const auto next = std::ranges::find_if(
      here, [&](const Stored<R>& stored) { return stored.result.finished_us >= result.finished_us; });
  if (next == here.end()) {
    shelf.Add(content, handed);
  } else if (next->result.finished_us != result.finished_us || VerdictIn(next->result) != VerdictIn(result)) {
    shelf.Insert(next->order - 1, content, handed);
  }
}

Strings RecordsOf(const GateRun& run) {
  Strings records = run.handed;
  records.insert(records.begin(), records::Write(run.result));
  return records;
}

// Those of a reused pass were kept when it ran.
void KeepTests(const fs::path& state, const GateRun& run) {
  if (!run.result.reused) {
    KeptTests(state, run.result.gate).Add(run.result, run.tests);
  }
}

// Files that are named by their hash. The oldest makes room.
std::string AddByHash(const fs::path& folder, const std::string& text, std::size_t most) {
  const std::string id = Sha256(text);
  if (Stat(folder / id)) {
    return id;
  }
  const Strings old = ListFolder(folder);
  if (old.size() >= most) {
    const auto written = [&](const std::string& name) { return Stat(folder / name).value_or(FileStat()).mtime_ns; };
    std::error_code ignored;
    fs::remove(folder / std::ranges::min(old, {}, written), ignored);
  }
  WriteAtomic(folder / id, text);
  return id;
}

std::optional<std::string> FindByHash(const fs::path& folder, const std::string& id) {
  std::string text = id.empty() ? "" : ReadIfPresent(folder / id);
  return Sha256(text) == id ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace

Shelf ShelfOf(const fs::path& state, const MutantResult& result) {
  return {state, result.file.empty() ? ShelfKind::kMutant : ShelfKind::kGenerated, result.mutant};
}

std::string ContentOf(const MutantResult& result) { return Sha256(result.digest + result.patch).substr(0, 32); }

Store::Store(fs::path state) : state_(std::move(state)) { MigrateResults(state_); }

StartMark Store::MarkStart(const GateResult& planned) const {
  return Shelf(state_, ShelfKind::kGate, planned.gate).MarkStart(planned.digest);
}

StartMark Store::MarkStart(const MutantResult& planned) const {
  return ShelfOf(state_, planned).MarkStart(ContentOf(planned));
}

StartMark Store::MarkStart(const FailFirst& planned) const {
  return Shelf(state_, ShelfKind::kProof, planned.digest).MarkStart(planned.digest);
}

std::int64_t Store::Add(const GateRun& run) const {
  KeepTests(state_, run);
  return Shelf(state_, ShelfKind::kGate, run.result.gate).Add(run.result.digest, RecordsOf(run));
}

void Store::AddBefore(std::int64_t order, const GateRun& run) const {
  KeepTests(state_, run);
  Shelf(state_, ShelfKind::kGate, run.result.gate).Insert(order - 1, run.result.digest, RecordsOf(run));
}

void Store::Add(const MutantResult& result) const {
  const Shelf shelf = ShelfOf(state_, result);
  shelf.Add(ContentOf(result), {records::Write(result)});
  if (!result.file.empty()) {
    shelf.KeepLatest(kKeptOfAGeneratedMutant);
  }
}

void Store::Add(const FailFirst& result) const {
  Shelf(state_, ShelfKind::kProof, result.digest).Add(result.digest, {records::Write(result)});
}

void Store::Add(const GeneratedCampaign& campaign) const {
  Strings records = {records::Write(campaign.summary)};
  for (const MutantResult& survivor : campaign.survivors) {
    records.push_back(records::Write(survivor));
  }
  const Shelf shelf(state_, ShelfKind::kCampaign, kOnly);
  shelf.Add(kOnly, records);
  shelf.KeepLatest(1);
}

void Store::Add(const std::string& gate, const TestHistory& history) const {
  const Shelf shelf(state_, ShelfKind::kTests, gate);
  shelf.Add(kOnly, {records::Write(history)});
  shelf.KeepLatest(1);
}

void Store::AddProbe(const std::string& tree, const std::string& name, const std::string& records) const {
  const std::vector<std::string_view> lines = Split(records, '\n');
  Shelf(state_, ShelfKind::kProbe, name).Add(tree, {lines.begin(), lines.end()});
}

void Store::Import(const GateRun& run) const {
  KeepTests(state_, run);
  ImportTo(Shelf(state_, ShelfKind::kGate, run.result.gate), run.result.digest, run.result, run.handed);
}

void Store::Import(const MutantResult& result) const {
  MutantResult own = result;
  own.reused = false;  // It ran on this very content, which a gate's reused pass may not have.
  ImportTo(ShelfOf(state_, result), ContentOf(result), own, {});
}

std::optional<std::string> Store::LatestDigest(const std::string& gate, const Strings& digests) const {
  std::optional<std::string> latest;
  for (const Shelf::Item& item : Shelf(state_, ShelfKind::kGate, gate).Items()) {
    const bool wanted = digests.empty() || Has(digests, item.content);
    if (wanted && item.finished) {
      latest = item.content;
    }
  }
  return latest;
}

std::vector<GateRun> Store::Runs(const std::string& gate, const std::string& digest) const {
  std::vector<GateRun> runs;
  for (auto& stored : ReadInOrder<GateResult>(Shelf(state_, ShelfKind::kGate, gate), digest)) {
    runs.push_back({std::move(stored.result), std::move(stored.handed)});
  }
  return runs;
}

void Store::ForEachResult(const std::string& gate, const std::function<void(GateResult)>& visit) const {
  for (const Shelf::Item& item : Shelf(state_, ShelfKind::kGate, gate).Items()) {
    if (item.finished) {
      visit(Parse<GateResult>(item, item.Records()));
    }
  }
}

std::optional<MutantResult> Store::FindMutant(const MutantResult& planned) const {
  const auto all = ReadInOrder<MutantResult>(ShelfOf(state_, planned), ContentOf(planned));
  if (all.empty()) {
    return std::nullopt;
  }
  MutantResults results;
  for (const auto& stored : all) {
    results.push_back(&stored.result);
  }
  const MutantResults deciding = DecideMutant(results, INT64_MAX);  // No date is in doubt: the order is known.
  if (deciding.empty()) {
    return all.back().result;
  }
  const auto weight = [](const MutantResult* result) {
    return std::pair(VerdictIn(*result) == Verdict::kFail, result->finished_us);
  };
  return *std::ranges::max(deciding, {}, weight);
}

std::optional<MutantResult> Store::FindMutant(const std::string& digest, const std::string& mutant,
                                              const std::string& patch) const {
  return FindMutant({.mutant = mutant, .digest = digest, .patch = patch});
}

std::optional<FailFirst> Store::FindFailFirst(const std::string& digest) const {
  std::optional<FailFirst> latest;
  for (const auto& stored : ReadInOrder<FailFirst>(Shelf(state_, ShelfKind::kProof, digest), digest)) {
    const bool would_replace_a_measurement =
        stored.result.verdict == Verdict::kNotMeasured && latest && latest->verdict != Verdict::kNotMeasured;
    if (!would_replace_a_measurement) {
      latest = stored.result;
    }
  }
  return latest;
}

std::optional<GeneratedCampaign> Store::LatestCampaign() const {
  const std::vector<Shelf::Item> items = Shelf(state_, ShelfKind::kCampaign, kOnly).Items();
  if (items.empty()) {
    return std::nullopt;
  }
  const Strings records = items.back().Records();
  GeneratedCampaign campaign{Parse<records::GeneratedSummary>(items.back(), records)};
  for (std::size_t line = 1; line < records.size(); ++line) {
    campaign.survivors.push_back(Parse<MutantResult>(items.back(), records, line));
  }
  return campaign;
}

TestHistory Store::TestsOf(const std::string& gate) const {
  const std::vector<Shelf::Item> items = Shelf(state_, ShelfKind::kTests, gate).Items();
  return items.empty() ? TestHistory() : Parse<TestHistory>(items.back(), items.back().Records());
}

Strings Store::Probes(const std::string& tree) const {
  Strings records;
  for (const std::string& name : Shelf::Subjects(state_, ShelfKind::kProbe)) {
    const std::vector<Shelf::Item> items = Shelf(state_, ShelfKind::kProbe, name).ItemsOf(tree);
    if (!items.empty()) {
      std::ranges::copy(items.back().Records(), std::back_inserter(records));
    }
  }
  return records;
}

std::string Store::AddKey(const std::string& gate, const RunKey& key) const {
  return AddByHash(state_ / "keys" / gate, key.Text(), kKeptKeys);
}

std::optional<RunKey> Store::FindKey(const std::string& gate, const std::string& hash) const {
  const std::optional<std::string> text = FindByHash(state_ / "keys" / gate, hash);
  return text ? std::optional(RunKey::Parse(*text)) : std::nullopt;
}

std::string Store::AddTree(const Tree& tree) const {
  return AddByHash(state_ / "trees", SerializeTree(tree), kKeptTrees);
}

std::optional<Tree> Store::FindTree(const std::string& id) const {
  const std::optional<std::string> text = FindByHash(state_ / "trees", id);
  return text ? std::optional(ParseTree(*text)) : std::nullopt;
}

}  // namespace assay
