#include "tools/assay/evidence/listing.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/hash.h"
#include "tools/assay/tree/manifest.h"

namespace assay {
namespace {

constexpr std::size_t kDigits = 12;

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

records::EvidenceTree Lister::List(std::size_t most) {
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
                           [](const std::string& path) { return path.ends_with('/'); });
    }
  }
  records::EvidenceTree listing;
  for (const std::string& path : paths) {
    listing.paths.push_back(EscapePath(path));
    listing.hashes += HashOf(path);
  }
  return listing;
}

Strings Lister::ChangedSince(const records::EvidenceTree& listing, const Inputs& inputs) {
  if (listing.hashes.size() != kDigits * listing.paths.size() || listing.paths.empty()) {
    return {"/"};
  }
  std::set<std::string> changed;
  std::vector<bool> listed(tree_.size());
  for (std::size_t i = 0; i < listing.paths.size(); ++i) {
    const std::string path = UnescapePath(listing.paths[i]);
    const std::span<const Entry> entries = Under(path);
    if (!entries.empty()) {
      std::fill_n(listed.begin() + (entries.data() - tree_.data()), entries.size(), true);
    }
    if (HashOf(path) == listing.hashes.substr(i * kDigits, kDigits)) {
      continue;
    }
    const bool input = path.ends_with('/') ? inputs.MayHaveInside(path.substr(0, path.size() - 1))
                                           : inputs.Has(entries.empty() ? Entry{path} : entries.front());
    if (input) {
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
