#include <nlohmann/json.hpp>

#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/mutation/generated/show.h"

namespace assay {
namespace {

using json = nlohmann::ordered_json;
using records::Outcome;

const char* StatusOf(Outcome outcome) {
  static const std::map<Outcome, const char*> kStatuses = {{Outcome::kKilled, "Killed"},
                                                           {Outcome::kTimeout, "Timeout"},
                                                           {Outcome::kSurvived, "Survived"},
                                                           {Outcome::kNotReached, "NoCoverage"},
                                                           {Outcome::kNotBuilt, "CompileError"}};
  return kStatuses.contains(outcome) ? kStatuses.at(outcome) : "Pending";
}

// The viewer counts columns from 1, in UTF-16 units.
json Position(const PlannedFile& file, std::int64_t offset) {
  const std::int64_t line = file.lines.At(offset);
  std::int64_t column = 1;
  for (const unsigned char byte : file.lines.Text(line).substr(0, offset - file.lines.Start(line))) {
    column += byte >= 0xF0 ? 2 : (byte & 0xC0) == 0x80 ? 0 : 1;
  }
  return {{"line", line}, {"column", column}};
}

}  // namespace

std::string ElementsReport(const Plan& plan, const std::vector<records::MutantResult>& results,
                           const std::vector<Excused>& excused) {
  json files = json::object();
  const auto add = [&](const Site& site, const char* status, const std::string& reason) -> json& {
    const PlannedFile& file = plan.FileOf(site);
    json& entry = files[site.file];
    if (entry.is_null()) {
      entry = {{"language", site.file.ends_with(".c") ? "c" : LanguageOf(site.file).highlighted},
               {"source", file.text}};
    }
    return entry["mutants"].emplace_back(
        json{{"id", site.mutant},
             {"mutatorName", site.mutator},
             {"replacement", TextAsBytes(site.replacement)},
             {"location", {{"start", Position(file, site.begin)}, {"end", Position(file, site.end)}}},
             {"status", status},
             {"statusReason", reason}});
  };
  std::map<std::string, const records::MutantResult*> by_id;
  for (const records::MutantResult& result : results) {
    by_id[result.mutant] = &result;
  }
  std::map<std::string, std::set<std::string>> killers;
  for (const Site& site : plan.sites) {
    const records::MutantResult& result = *by_id.at(site.mutant);
    json& mutant = add(site, StatusOf(result.outcome), result.reason);
    mutant["duration"] = result.seconds * 1000;
    for (const std::string& test : result.killed_by) {
      mutant["killedBy"].push_back(result.gate + "/" + test);
      killers[result.gate].insert(test);
    }
  }
  for (const Excused& item : excused) {
    add(item.site, "Ignored", item.reason);
  }
  json report = {{"kind", "elements"},  // By this start assay knows its own writing, which is no gate's input.
                 {"schemaVersion", "2"},
                 {"thresholds", {{"high", 85}, {"low", 60}}},
                 {"framework", {{"name", "assay"}}},
                 {"files", files}};
  for (const auto& [gate, tests] : killers) {  // The viewer looks up each killer here.
    for (const std::string& test : tests) {
      report["testFiles"][gate]["tests"].push_back({{"id", gate + "/" + test}, {"name", test}});
    }
  }
  return report.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace assay
