#include "tools/assay/mutation/generated/choose.h"

#include <algorithm>
#include <utility>

#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/generated/language.h"

namespace assay {
namespace {

constexpr std::string_view kMark = "assay-equivalent";

struct Excuse {
  Strings operators;  // Empty for all.
  std::string reason;
};

// By the line that each speaks of: its own, or for a comment that stands alone, the next with code on it.
std::multimap<std::int64_t, Excuse> Excuses(const PlannedFile& file) {
  std::multimap<std::int64_t, Excuse> excuses;
  if (!Contains(file.text, kMark)) {
    return excuses;
  }
  const Language& language = LanguageOf(file.record.file);
  const std::string blanked = language.blanked(file.text);
  const auto has_code = [&](std::int64_t line) {
    return !Trim(std::string_view(blanked).substr(file.lines.Start(line), file.lines.Text(line).size())).empty();
  };
  Regex form(R"(^\s*(?:\(([^)]*)\))?\s*:\s*((?:(?!\*/).)*))");
  for (std::size_t at = 0; (at = file.text.find(kMark, at)) != std::string::npos; at += kMark.size()) {
    const std::string_view before = Trim(std::string_view(file.text).substr(0, at), " \t");
    const auto is_just_before = [&](const std::string& start) { return before.ends_with(start); };
    if (blanked[at] != ' ' || std::ranges::none_of(language.comment_starts, is_just_before)) {
      continue;  // It starts no comment.
    }
    std::int64_t line = file.lines.At(at);
    const std::string where = Printable(fmt::format("{}:{}: ", file.record.file, line));
    if (!form.Search(file.lines.Text(line).substr(at + kMark.size() - file.lines.Start(line))) ||
        Trim(form.Group(2)).empty()) {
      throw Refused(fmt::format("{0}give a reason, as `{1}: why` or `{1}(OPERATOR): why`", where, kMark));
    }
    Excuse excuse{{}, std::string(Trim(form.Group(2)))};
    for (const std::string_view name : Split(form.Group(1), ',')) {
      if (!Has(OperatorNames(), Trim(name))) {
        throw Refused(where + Unknown("operator", Trim(name), OperatorNames()));
      }
      excuse.operators.emplace_back(Trim(name));
    }
    while (line < file.lines.count() && !has_code(line)) {
      ++line;
    }
    excuses.emplace(line, std::move(excuse));
  }
  return excuses;
}

// A block inside a site, as a lambda's body, has statements of its own.
std::int64_t LastLine(const Plan& plan, const Site& site) {
  const std::string text = plan.Original(site);
  return plan.FileOf(site).lines.At(site.begin +
                                    std::min(text.size() - 1, text.find_first_of(LanguageOf(site.file).block_start)));
}

// Code is more than comments, brackets and semicolons.
ChangedLines CodeWithoutSites(const Plan& plan, ChangedLines changed) {
  for (const Site& site : plan.sites) {
    changed[site.file].erase(site.line);
  }
  const auto is_code = [](char c) { return IsWordCharacter(c) || Contains("+-*/%<>=!&|^~?:.,\"'", {&c, 1}); };
  ChangedLines bare;
  for (const auto& [path, file] : plan.files) {
    const std::string blanked = LanguageOf(path).blanked(file.text);
    auto& lines = bare[path];
    for (const std::int64_t line : changed[path]) {
      if (std::ranges::any_of(blanked.substr(file.lines.Start(line), file.lines.Text(line).size()), is_code)) {
        lines.insert(line);
      }
    }
  }
  return bare;
}

}  // namespace

const Strings& OperatorNames() {
  static const Strings kNames = {std::string(kUnread), "drop_barrier",    "plain_atomic", "drop_store",
                                 "drop_mask",          "drop_wait",       "drop_copy",    "shuffle_width",
                                 "short_grid",         "logical",         "relational",   "index_off_by_one",
                                 "index_swap",         "arithmetic",      "bitwise",      "negate",
                                 "drop_call",          "drop_assignment", "return",       "drop_guard",
                                 "drop_epsilon",       "mask_off_by_one", "change_other", "boundary",
                                 "narrow_float",       "narrow_index"};
  return kNames;
}

std::vector<Excused> TakeEquivalent(Plan& plan) {
  std::map<std::string, std::multimap<std::int64_t, Excuse>> excuses;
  for (const auto& [path, file] : plan.files) {
    excuses[path] = Excuses(file);
  }
  std::vector<Excused> excused;
  std::erase_if(plan.sites, [&](const Site& site) {
    for (auto [item, end] = excuses[site.file].equal_range(site.line); item != end; ++item) {
      const Excuse& excuse = item->second;
      if (!excuse.operators.empty() && !Has(excuse.operators, site.mutator)) {
        continue;
      }
      excused.push_back({site, excuse.reason});
      return true;
    }
    return false;
  });
  return excused;
}

std::vector<Site> KeepOneALine(std::vector<Site>& sites, const ChangedLines& changed) {
  const auto rank = [](const Site& site) {
    return std::pair(site.form == Form::kRebuild, std::ranges::find(OperatorNames(), site.mutator));
  };
  std::map<std::pair<std::string, std::int64_t>, Site> best;
  std::vector<Site> others;
  for (const Site& site : sites) {
    if (!changed.contains(site.file) || !changed.at(site.file).contains(site.line)) {
      continue;
    }
    const auto [kept, first] = best.try_emplace({site.file, site.line}, site);
    if (!first) {
      others.push_back(rank(site) < rank(kept->second) ? std::exchange(kept->second, site) : site);
    }
  }
  sites.clear();
  for (const auto& item : best) {
    sites.push_back(item.second);
  }
  return others;
}

void AddUnread(Plan& plan, const ChangedLines& changed) {
  for (auto& [path, file] : plan.files) {
    // Taken from the record, or a plan that is written now would get them twice.
    std::erase_if(file.record.unread, [&](std::int64_t line) {
      if (!changed.contains(path) || !changed.at(path).contains(line)) {
        return false;
      }
      const auto begin = static_cast<std::int64_t>(file.lines.Start(line));
      const std::string_view text = file.lines.Text(line);
      plan.sites.push_back({SiteId(path, line, fmt::format("{} {}", begin, kUnread)), path, line, begin,
                            begin + std::ssize(text), std::string(kUnread), BytesAsText(text)});
      return true;
    });
  }
}

ChangedLines KeepChanged(Plan& plan, ChangedLines& changed) {
  const ChangedLines bare = CodeWithoutSites(plan, changed);
  std::erase_if(plan.sites, [&](const Site& site) {
    const auto next = bare.at(site.file).upper_bound(site.line);
    return !changed[site.file].contains(site.line) &&
           (next == bare.at(site.file).end() || *next > LastLine(plan, site));
  });
  for (const Site& site : plan.sites) {
    changed[site.file].insert(site.line);
  }
  return bare;
}

Strings LinesOutsideSites(const Plan& plan, ChangedLines lines) {
  for (const Site& site : plan.sites) {
    for (std::int64_t line = site.line; line <= LastLine(plan, site); ++line) {
      lines[site.file].erase(line);
    }
  }
  Strings names;
  for (const auto& [path, numbers] : lines) {
    for (const std::int64_t line : numbers) {
      names.push_back(fmt::format("{}:{}", path, line));
    }
  }
  return names;
}

void KeepSample(std::vector<Site>& sites, std::size_t size, int seed) {
  const auto lot = [seed](const Site& site) { return Sha256(fmt::format("{} {}", seed, site.mutant)); };
  Strings lots;
  for (const Site& site : sites) {
    if (site.mutator != kUnread) {
      lots.push_back(lot(site));
    }
  }
  if (lots.size() <= size) {
    return;
  }
  std::ranges::sort(lots);
  std::erase_if(sites, [&](const Site& site) { return site.mutator != kUnread && lot(site) >= lots[size]; });
}

}  // namespace assay
