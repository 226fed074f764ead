#include "tools/assay/compare/series.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "probes/measure/ratio.h"
#include "records/claim.h"
#include "records/unfinished_run.h"

namespace assay {
namespace {

using nlohmann::json;
using All = std::map<std::string, Series>;

void Copy(const json& from, std::initializer_list<const char*> names, Series& series) {
  for (const char* name : names) {
    if (from.contains(name)) {
      series.conditions[name] = from.at(name).dump();
    }
  }
}

All FromBenchmark(std::string text) {
  for (const char* word :
       {"NaN", "-NaN", "Infinity", "-Infinity"}) {  // The library writes these, though JSON has none.
    text = ReplaceAll(std::move(text), fmt::format("\": {}", word), "\": null");
  }
  const json document = json::parse(text, [](int depth, json::parse_event_t, const json&) {
    if (depth > 16) {
      throw Refused("it is nested more than 16 deep");
    }
    return true;
  });
  const std::map<std::string, double> to_ms = {{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
  All all;
  for (const json& run : document.at("benchmarks")) {
    if (Has({"BigO", "RMS"}, run.value("aggregate_name", ""))) {
      continue;
    }
    Series& series = all[run.value("run_name", run.at("name").get<std::string>())];
    Copy(document.at("context"), {"host_name", "num_cpus", "library_build_type", "cpu_scaling_enabled"}, series);
    if (run.value("error_occurred", false) || run.value("skipped", false)) {
      series.problem = "it was skipped: " + run.value("error_message", run.value("skip_message", ""));
    } else if (run.value("run_type", "iteration") == "iteration") {
      const auto unit = to_ms.find(run.at("time_unit"));
      if (unit == to_ms.end()) {
        throw Refused("unknown time_unit " + run.at("time_unit").dump());
      }
      series.samples_ms.push_back(run.at("real_time").get<double>() * unit->second);
    }
  }
  return all;
}

std::string CheckedKind(std::string_view line) {
  std::string kind = records::KindOfLine(line);
  if (kind == records::UnfinishedRun::kKind.name) {
    throw Refused(records::ClaimOf(line).reason);
  }
  for (const records::Kind& ours : records::ProbeKinds()) {
    if (kind == ours.name.name) {
      ours.check(line);
    }
  }
  return kind;
}

}  // namespace

All SeriesOfRecords(const std::string& text) {
  All all;
  for (const std::string_view line : Split(text, '\n')) {
    if (Trim(line).empty()) {
      continue;
    }
    const std::string kind = CheckedKind(line);
    const json record = json::parse(line);
    const records::Claim claim = records::ClaimOf(line);
    const bool timed = record.contains("samples_ms");
    if (!record.contains("arm") || (!timed && claim.verdict == records::Verdict::kPass)) {
      continue;
    }
    const std::string name(
        Trim(fmt::format("{} {} {}", kind, record.at("arm").get<std::string>(), record.value("batch", ""))));
    if (all.contains(name)) {
      throw Refused(fmt::format("{} comes twice; keep one run in a file", name));
    }
    Series& series = all[name] = {record.value("samples_ms", std::vector<double>())};
    Copy(
        record,
        {"version", "bytes", "lease", "card", "driver", "processor", "threads", "device", "block_bytes", "queue_depth"},
        series);
    if (claim.verdict != records::Verdict::kPass) {
      series.problem = fmt::format("{}: {}", Name(claim.verdict), claim.reason);
    }
  }
  return all;
}

void RequireSameConditions(const std::string& arm, const Series& base, const Series& fresh) {
  for (const Series* side : {&base, &fresh}) {
    for (const auto& item : side->conditions) {
      const auto of = [&](const Series& series) {
        return series.conditions.contains(item.first) ? series.conditions.at(item.first) : "nothing";
      };
      if (of(base) == of(fresh)) {
        continue;
      }
      throw Refused(Printable(fmt::format("the conditions of {} differ: {} is {} in the base and {} in the new run",
                                          arm, item.first, of(base), of(fresh))));
    }
  }
}

All ReadSeries(const fs::path& file) {
  const std::string text = ReadText(file, 64 * kMiB);
  const auto refuse = [&](std::string_view why) {
    throw Refused(Printable(fmt::format("{}: {}", file.string(), why)));
  };
  All all;
  try {
    all =
        Contains(text, "\"benchmarks\"") && Contains(text, "\"context\"") ? FromBenchmark(text) : SeriesOfRecords(text);
  } catch (const json::exception& error) {
    refuse(error.what());
  } catch (const Refused& error) {
    refuse(error.what());
  }
  if (all.empty()) {
    refuse("it holds no samples; give the records of a probe, or Google Benchmark's JSON");
  }
  for (const auto& [arm, series] : all) {
    if (!series.problem.empty()) {
      continue;
    }
    if (series.samples_ms.size() < measure::kFewestSamples) {
      refuse(fmt::format("{} has {}, and needs at least {} repetitions", arm,
                         Count(std::ssize(series.samples_ms), "sample"), measure::kFewestSamples));
    }
    if (!std::ranges::all_of(series.samples_ms, [](double ms) { return ms > 0 && std::isfinite(ms); })) {
      refuse(arm + " has a sample that is not above 0");
    }
  }
  return all;
}

std::vector<records::Comparison> Compare(const All& base, const All& fresh, double threshold) {
  All arms = base;
  arms.insert(fresh.begin(), fresh.end());
  std::vector<records::Comparison> comparisons;
  for (const auto& item : arms) {
    const std::string& arm = item.first;
    records::Comparison& found = comparisons.emplace_back(
        records::Comparison{arm, records::Change::kInconclusive, NAN, NAN, NAN, threshold, NAN, NAN});
    for (const auto& [side, all] : {std::pair("base", &base), {"new run", &fresh}}) {
      if (!all->contains(arm)) {
        found.reason = fmt::format("the {} lacks it", side);
      }
      if (all->contains(arm) && !all->at(arm).problem.empty()) {
        found.reason = fmt::format("in the {}, {}", side, all->at(arm).problem);
      }
    }
    if (!found.reason.empty()) {
      continue;
    }
    const Series &before = base.at(arm), &after = fresh.at(arm);
    RequireSameConditions(arm, before, after);
    found = measure::Conclude(arm, before.samples_ms, after.samples_ms,
                              measure::RatioOfRuns(before.samples_ms, after.samples_ms), threshold);
  }
  return comparisons;
}

records::Comparison CompareInPairs(const std::string& arm, const std::vector<double>& base,
                                   const std::vector<double>& fresh, double threshold) {
  records::Comparison found = measure::Conclude(arm, base, fresh, measure::RatioOfPairs(base, fresh), threshold);
  if (base.size() < measure::kFewestPairs) {
    found.change = records::Change::kInconclusive;
    found.reason = fmt::format("a 99% interval needs {} pairs", measure::kFewestPairs);
  }
  return found;
}

Verdict VerdictOf(records::Change change) {
  if (change == records::Change::kSlower) {
    return Verdict::kFail;
  }
  return change == records::Change::kInconclusive ? Verdict::kNotMeasured : Verdict::kPass;
}

}  // namespace assay
