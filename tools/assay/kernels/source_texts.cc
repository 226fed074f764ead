#include "tools/assay/kernels/source_texts.h"

#include <algorithm>

#include "tools/assay/kernels/declared.h"

namespace assay {

ReadEntries FromGit(const Git& git) {
  return [&git](const Tree& entries) {
    Strings ids;
    std::ranges::transform(entries, std::back_inserter(ids), &Entry::id);
    Strings texts;
    for (std::optional<std::string>& blob : git.Blobs(ids, kMaxKernelSourceBytes)) {
      texts.push_back(std::move(blob).value_or(""));
    }
    return texts;
  };
}

ReadEntries FromDisk(const fs::path& root) {
  return [root](const Tree& entries) {
    Strings texts;
    for (const Entry& entry : entries) {
      const std::optional<FileStat> stat = Stat(root / entry.path);
      const bool is_source = stat && static_cast<std::size_t>(stat->size) <= kMaxKernelSourceBytes;
      texts.push_back(is_source ? ReadFile(root / entry.path) : "");
    }
    return texts;
  };
}

SourceTexts::SourceTexts(const SourceSide& before, const SourceSide& after, bool (*wanted)(std::string_view)) {
  const auto is_wanted = [&](const Entry& entry) {
    return !entry.submodule() && entry.mode != kModeLink && wanted(entry.path);
  };
  Tree entries;
  std::ranges::copy_if(after.tree, std::back_inserter(entries), is_wanted);
  Add(after, entries, after_);

  entries.clear();
  for (const Entry& entry : before.tree) {
    if (!is_wanted(entry)) {
      continue;
    }
    if (const Entry* now = FindEntry(after.tree, entry.path); now != nullptr && *now == entry) {
      before_[entry.path] = after_.at(entry.path);
    } else {
      entries.push_back(entry);
    }
  }
  Add(before, entries, before_);
}

void SourceTexts::Add(const SourceSide& side, const Tree& entries, SourceFiles& files) {
  Strings texts = side.read(entries);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    files[entries[i].path] = texts_.emplace_back(std::move(texts[i]));
  }
}

std::vector<EditedKernel> DifferingKernels(const std::vector<EditedKernel>& before, std::vector<EditedKernel> after) {
  std::map<std::string, std::map<std::string, NameSet>> hashes;  // By name and file.
  for (const EditedKernel& kernel : before) {
    hashes[kernel.name][kernel.file].insert(kernel.sha256);
  }
  // A namesake that is still in its file has not moved anywhere.
  std::set<std::pair<std::string, std::string>> present;
  for (EditedKernel& kernel : after) {
    kernel.added = !hashes[kernel.name].contains(kernel.file);
    present.emplace(kernel.name, kernel.file);
  }
  std::erase_if(after, [&](const EditedKernel& kernel) {
    return std::ranges::any_of(hashes[kernel.name], [&](const auto& old) {
      const bool is_its_origin = kernel.added ? !present.contains({kernel.name, old.first}) : old.first == kernel.file;
      return is_its_origin && old.second.contains(kernel.sha256);
    });
  });
  return after;
}

}  // namespace assay
