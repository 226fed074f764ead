#include "tools/assay/policy/listing.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/hash.h"
#include "tools/assay/tree/manifest.h"

namespace assay {
namespace {

constexpr std::size_t kDigits = 12;
constexpr std::string_view kAliasStart = "(untracked ";

// With its final slash; empty for a path at the root.
std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/', path.size() - 2) + 1); }

// Such as ".cu", which patterns often go by; "/" for a folder.
std::string TypeOf(const std::string& path) {
  constexpr std::size_t kLongest = 5;
  if (path.ends_with('/')) {
    return "/";
  }
  const std::string extension = fs::path(path).extension();
  return extension.size() <= kLongest ? extension : "";
}

std::string AliasOf(const std::string& path) {
  return fmt::format("{}{}{}){}", FolderOf(path), kAliasStart, Sha256(path).substr(0, kDigits), TypeOf(path));
}

}  // namespace

std::span<const Entry> Lister::Under(const std::string& path) const {
  if (path == "/") {
    return tree_;
  }
  const auto first = std::ranges::lower_bound(tree_, path, {}, &Entry::path);
  return {first, std::partition_point(first, tree_.end(), [&](const Entry& entry) {
            return path.ends_with('/') ? entry.path.starts_with(path) : entry.path == path;
          })};
}

const std::string& Lister::HashOf(const std::string& path) {
  std::string& hash = hashes_[path];
  if (!hash.empty()) {
    return hash;
  }
  std::string text;
  for (const Entry& entry : Under(path)) {
    AppendEntry(text, entry);
  }
  return hash = Sha256(text).substr(0, kDigits);
}

Strings Lister::Children(const std::string& folder) const {
  Strings children;
  for (std::span<const Entry> rest = Under(folder); !rest.empty(); rest = rest.subspan(Under(children.back()).size())) {
    const std::string& path = rest.front().path;
    const std::size_t slash = path.find('/', folder == "/" ? 0 : folder.size());
    children.push_back(slash == std::string::npos ? path : path.substr(0, slash + 1));
  }
  return children;
}

records::EvidenceTree Lister::List(std::size_t most, const std::function<bool(const std::string&)>& is_public) {
  std::set<std::string> paths = {"/"};
  for (Strings level = {"/"}; !level.empty();) {
    std::vector<std::pair<std::string, Strings>> folders;
    for (const std::string& folder : std::exchange(level, {})) {
      folders.emplace_back(folder, Children(folder));
    }
    std::ranges::stable_sort(folders, {}, [](const auto& folder) { return folder.second.size(); });
    for (const auto& [folder, children] : folders) {
      if (paths.size() + children.size() - 1 > most) {
        break;
      }
      paths.erase(folder);
      paths.insert(children.begin(), children.end());
      std::ranges::copy_if(children, std::back_inserter(level),
                           [&](const std::string& path) { return path.ends_with('/') && is_public(path); });
    }
  }
  records::EvidenceTree listing;
  for (const std::string& path : paths) {
    listing.paths.push_back(EscapePath(path == "/" || is_public(path) ? path : AliasOf(path)));
    listing.hashes += HashOf(path);
  }
  return listing;
}

// An alias that stands for nothing here stays as it is.
Strings Lister::ListedPaths(const records::EvidenceTree& listing, const Tree& removed) const {
  Strings paths;
  NameSet folders_with_aliases;
  for (const std::string& escaped : listing.paths) {
    const std::string& path = paths.emplace_back(UnescapePath(escaped));
    if (Contains(path, kAliasStart)) {
      folders_with_aliases.insert(FolderOf(path));
    }
  }
  std::map<std::string, std::string> by_alias;
  for (const std::string& folder : folders_with_aliases) {
    for (const Tree* tree : {&tree_, &removed}) {
      for (const std::string& child : Lister(*tree).Children(folder.empty() ? "/" : folder)) {
        by_alias[AliasOf(child)] = child;
      }
    }
  }
  for (std::string& path : paths) {
    if (by_alias.contains(path)) {
      path = by_alias.at(path);
    }
  }
  return paths;
}

bool Lister::MayBeInput(const std::string& path, const Inputs& inputs) const {
  if (path.ends_with('/')) {
    return inputs.MayHaveInside(path.substr(0, path.size() - 1));
  }
  const Entry* entry = FindEntry(tree_, path);
  return inputs.Has(entry == nullptr ? Entry{path} : *entry);
}

Strings Lister::ChangedSince(const records::EvidenceTree& listing, const Inputs& inputs, const Tree& removed) {
  if (listing.hashes.size() != kDigits * listing.paths.size() || listing.paths.empty()) {
    return {"/"};
  }
  std::set<std::string> changed;
  std::vector<bool> listed(tree_.size());
  const Strings paths = ListedPaths(listing, removed);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string& path = paths[i];
    const std::span<const Entry> entries = Under(path);
    if (!entries.empty()) {
      std::fill_n(listed.begin() + (entries.data() - tree_.data()), entries.size(), true);
    }
    const bool differs = HashOf(path) != listing.hashes.substr(i * kDigits, kDigits);
    if (differs && MayBeInput(path, inputs)) {
      changed.insert(path);
    }
  }
  for (std::size_t i = 0; i < tree_.size(); ++i) {
    if (!listed[i] && inputs.Has(tree_[i])) {
      changed.insert(tree_[i].path);
    }
  }
  return {changed.begin(), changed.end()};
}

}  // namespace assay
