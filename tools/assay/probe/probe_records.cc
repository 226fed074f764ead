#include "tools/assay/probe/probe_records.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "tools/assay/sandbox/execute.h"

namespace assay {
namespace {

using records::Claim;
using records::ClaimOf;
using records::Verdict;
using records::Witness;

bool IsWitness(const std::string& record) { return records::KindOfLine(record) == Witness::kKind.name; }

bool IsWorse(const Claim& claim, const Claim& than) { return Worst(than.verdict, claim.verdict) != than.verdict; }

// Only a result that would pass is changed.
void Mark(std::string& record, const Claim& claim) {
  if (claim.verdict == Verdict::kPass || IsWitness(record) || ClaimOf(record).verdict != Verdict::kPass) {
    return;
  }
  record = records::WithField(record, "verdict", std::string(Name(claim.verdict)));
  record = records::WithField(record, "reason", claim.reason);
}

// Returns what is wrong with the first line that is no record.
Claim Parse(std::string_view text, Strings& handed) {
  Claim flaw;
  int number = 0;
  for (const std::string_view line : Split(text, '\n')) {
    ++number;
    try {
      if (Trim(line).empty() || !MayBeHanded(line)) {
        continue;
      }
      std::string record(line);
      if (IsWitness(record)) {
        records::Read<Witness>(record);
      }
      if (nlohmann::json::parse(record).value("samples_ms", nlohmann::json(0)).empty()) {
        Mark(record, {Verdict::kNotMeasured, "it has no samples"});
      }
      handed.push_back(std::move(record));
    } catch (const Refused& error) {
      if (flaw.verdict == Verdict::kPass) {
        flaw = {Verdict::kNotMeasured, fmt::format("line {} of the probe's records: {}", number, error.what())};
      }
    }
  }
  return flaw;
}

bool Enclosed(const Strings& handed) {
  bool open = false;
  for (const std::string& record : handed) {
    if (IsWitness(record)) {
      open = records::Read<Witness>(record).when == "before";
    } else if (!open) {
      return false;
    }
  }
  return !open;
}

Claim OfWitnesses(const Strings& handed) {
  for (const std::string& record : handed) {
    const std::string why = IsWitness(record) ? measure::Disturbance(records::Read<Witness>(record)) : "";
    if (!why.empty()) {
      return {Verdict::kNotMeasured, why};
    }
  }
  return {};
}

Claim OfEnding(const Ending& ending) {
  if (ending.clean()) {
    return {};
  }
  const bool unmeasured = ending.kind == Ending::Kind::kExited &&
                          (ending.code == records::kExitNotMeasured || ending.code == records::kExitRefused);
  return {unmeasured ? Verdict::kNotMeasured : Verdict::kFail, "the probe ended with " + ending.Text()};
}

bool ExitedWith(const Ending& ending, Verdict verdict) {
  return ending.kind == Ending::Kind::kExited && ending.code == ExitCode(verdict);
}

// Makes each result say what the ending, a bad line or a witness has against it.
void MarkResults(Strings& handed, const Ending& ending, const Claim& flaw) {
  // An exit code that some record accounts for leaves the other records as they are.
  const Claim ended = OfEnding(ending);
  const bool accounted = ExitedWith(ending, ended.verdict) && !IsWorse(ended, WorstClaim(handed));
  for (const Claim& claim : {accounted ? Claim() : ended, flaw, OfWitnesses(handed)}) {
    for (std::string& record : handed) {
      Mark(record, claim);
    }
  }
}

}  // namespace

ProbeRun JudgeProbe(std::string_view handed, const Ending& ending, const measure::Watch& watch) {
  ProbeRun run;
  const Claim flaw = Parse(handed, run.records);
  if (std::ranges::all_of(run.records, IsWitness)) {
    run.records.clear();
    run.claim = IsWorse(flaw, {}) ? flaw : Claim{Verdict::kNotMeasured, "the probe handed in no record of a result"};
  } else {
    if (!Enclosed(run.records)) {
      run.records.insert(run.records.begin(), records::Write(watch.before()));
      run.records.push_back(records::Write(watch.After()));
    }
    MarkResults(run.records, ending, flaw);
    run.claim = WorstClaim(run.records);
  }
  if (const Claim ended = OfEnding(ending); IsWorse(ended, run.claim)) {
    run.claim = ended;
  }
  run.explained = ExitedWith(ending, run.claim.verdict) && flaw.verdict == Verdict::kPass;
  if (!run.explained && IsWorse(flaw, {}) && run.claim.reason != flaw.reason) {
    run.claim.reason += "; " + flaw.reason;
  }
  return run;
}

Claim WorstClaim(const Strings& handed) {
  Claim worst;
  for (const std::string& record : handed) {
    if (Claim claim = ClaimOf(record); IsWorse(claim, worst)) {
      worst = std::move(claim);
    }
  }
  return worst;
}

}  // namespace assay
