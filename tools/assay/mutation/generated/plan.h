// The sites of a project, as each language lists them. A plan file is that listing.
#pragma once

#include "records/generated_kinds.h"
#include "tools/assay/mutation/generated/code.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

using records::Form;
using Site = records::MutantSite;

inline constexpr std::size_t kMaxPlanBytes = 256 * kMiB;

// The operator of a site that stands for the unknown mutants of a line that was not read. It is never tried.
inline constexpr std::string_view kUnread = "unread";

inline constexpr const char* kGeneratedCopy = "generated";  // The name of the first scratch copy.
// For the logs and diffs of generated mutants, and the last listing.
inline fs::path GeneratedFolder(const fs::path& state) { return state / "generated"; }

struct PlannedFile {
  records::MutantSource record;
  std::string text;
  Lines lines{text};

  PlannedFile(records::MutantSource its_record, std::string its_text)
      : record(std::move(its_record)), text(std::move(its_text)) {}
  PlannedFile(const PlannedFile&) = delete;
};

struct Plan {
  fs::path root;  // Of the project.
  std::map<std::string, PlannedFile> files;
  std::vector<Site> sites;  // By file and line.

  const PlannedFile& FileOf(const Site& site) const { return files.at(site.file); }
  std::string Original(const Site& site) const { return FileOf(site).text.substr(site.begin, site.end - site.begin); }
  std::string Mutated(const Site& site) const;  // The whole file.
  std::string Text() const;
};

// Throws Refused, as "NAME:LINE: cause", for a listing that is damaged or is of other sources than the tree's.
Plan ParsePlan(std::string_view listing, const std::string& name, const Workspace& workspace, const Snapshot& snapshot);

}  // namespace assay
