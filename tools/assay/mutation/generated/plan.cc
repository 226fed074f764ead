#include "tools/assay/mutation/generated/plan.h"

#include <algorithm>

namespace assay {
namespace {

void AddRecord(std::string_view line, const Workspace& workspace, const Snapshot& snapshot, Plan& plan) {
  if (records::KindOfLine(line) == records::MutantSource::kKind.name) {
    const auto record = records::Read<records::MutantSource>(line);
    const std::string text = snapshot.files.contains(record.file) ? ReadFile(workspace.root() / record.file) : "";
    if (!snapshot.files.contains(record.file) || Sha256(text) != record.sha256) {
      throw Refused(record.file + " has changed since its sites were listed; remove the plan and write it again");
    }
    plan.files.try_emplace(record.file, record, text);
    return;
  }
  const Site& site = plan.sites.emplace_back(records::Read<Site>(line));
  const auto file = plan.files.find(site.file);
  const bool named =
      !site.mutant.empty() && std::ranges::all_of(site.mutant, [](char c) { return IsWordCharacter(c) || c == '-'; });
  if (!named || file == plan.files.end() || site.begin < 0 || site.begin >= site.end ||
      site.end > std::ssize(file->second.text) || site.line < 1 || site.line > file->second.lines.count()) {
    throw Refused(fmt::format("'{}' is no site of {}", site.mutant, site.file));
  }
}

}  // namespace

std::string Plan::Mutated(const Site& site) const {
  return std::string(FileOf(site).text).replace(site.begin, site.end - site.begin, TextAsBytes(site.replacement));
}

std::string Plan::Text() const {
  std::map<std::string, Strings> lines;
  for (const Site& site : sites) {
    lines[site.file].push_back(records::Write(site) + "\n");
  }
  std::string text;
  for (const auto& [path, file] : files) {
    records::MutantSource record = file.record;
    record.sites = std::ssize(lines[path]);
    record.files = std::ssize(files);
    text += records::Write(record) + "\n" + Join(lines[path], "");
  }
  return text.empty() ? "\n" : text;  // An empty file is refused, as a plan that was lost.
}

Plan ParsePlan(std::string_view listing, const std::string& name, const Workspace& workspace,
               const Snapshot& snapshot) {
  Plan plan{workspace.root()};
  int number = 0;
  for (const std::string_view line : Split(listing, '\n')) {
    ++number;
    try {
      if (!Trim(line).empty()) {
        AddRecord(line, workspace, snapshot, plan);
      }
    } catch (const Refused& error) {
      throw Refused(Printable(fmt::format("{}:{}: {}", name, number, error.what())));
    }
  }
  std::map<std::string, NameSet> ids;
  for (const Site& site : plan.sites) {
    if (!ids[site.file].insert(site.mutant).second) {
      throw Refused(fmt::format("{} lists {} twice", name, site.mutant));
    }
  }
  for (const auto& [path, file] : plan.files) {
    if (file.record.files > std::ssize(plan.files)) {
      throw Refused(Printable(fmt::format("{} has {}, and announces {}; it was cut short or edited", name,
                                          Count(std::ssize(plan.files), "file"), file.record.files)));
    }
    if (std::ssize(ids[path]) == file.record.sites) {
      continue;
    }
    throw Refused(Printable(fmt::format("{} has {} of {}, and announces {}; it was cut short or edited", name,
                                        Count(std::ssize(ids[path]), "site"), path, file.record.sites)));
  }
  return plan;
}

}  // namespace assay
