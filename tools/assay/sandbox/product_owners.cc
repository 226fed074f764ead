#include "tools/assay/sandbox/product_owners.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/sandbox/programs.h"

namespace assay {
namespace {

// Every build in a folder writes these, and no gate's result depends on them.
bool IsBuildLog(std::string_view path) {
  return path.ends_with(".log") || path.ends_with("/.ninja_log") || path.ends_with("/.ninja_deps");
}

// Configuring a folder again writes many small files with the bytes that they had.
std::string HashIfSmall(const std::string& path) {
  const std::optional<FileStat> stat = Lstat(path);
  const bool small = stat && stat->regular() && stat->size <= static_cast<std::int64_t>(4 * kMiB);
  return small ? Sha256(ReadStart(path, stat->size)) : "";
}

Strings NamedPaths(const Gate& gate, const Place& place) {
  const Env env = GateEnv(gate, place);
  Strings words = gate.command.Words(env);
  for (const auto& variable : gate.env) {
    for (const std::string_view part : Split(env.at(variable.first), ':')) {
      words.emplace_back(part);
    }
  }
  return words;
}

// Installing adds or replaces an entry of one of these, and so changes its time.
NameSet InstallFolders(const Env& env) {
  NameSet folders;
  const std::string path = Lookup(env, "PATH");
  for (const std::string_view bin : Split(path, ':')) {
    if (!bin.starts_with('/')) {
      continue;
    }
    for (const char* pattern : {"bin", "lib", "lib/python*/*-packages"}) {
      std::ranges::copy(Expand(fs::path(bin).parent_path(), pattern), std::inserter(folders, folders.end()));
    }
  }
  return folders;
}

}  // namespace

ProductOwners::ProductOwners(const Workspace& workspace, const Snapshot& snapshot, const Gates& gates,
                             const Place& place)
    : workspace_(workspace), snapshot_(snapshot), place_(place), install_folders_(InstallFolders(place.env)) {
  std::ranges::copy(OutsideBuildFolders(gates, place), std::inserter(build_folders_, build_folders_.end()));
  Strings named;
  for (const Gate* gate : gates) {
    std::ranges::copy(NamedPaths(*gate, place), std::back_inserter(named));
  }
  for (const std::string& word : named) {
    const fs::path path = (place.root / word).lexically_normal();
    if (!Within(place.root, path) && !Within("/dev", path)) {
      named_.insert(path);
    }
  }
  const std::string text = ReadIfPresent(workspace.state() / "products");
  const std::vector<std::string_view> fields = Split(text, '\0');
  for (std::size_t i = 0; i + 3 < fields.size(); i += 4) {
    products_.emplace(fields[i],
                      Product{std::string(fields[i + 1]), std::string(fields[i + 2]), std::string(fields[i + 3])});
  }
  last_ = List();
}

// A folder is read again only when its time has changed, so a large tree costs little after the first listing.
void ProductOwners::AddProductsBelow(const fs::path& folder, std::int64_t now_ns, Listing& listing) {
  const FileStat stat = Lstat(folder).value_or(FileStat());
  Folder& known = folders_[folder];
  if (known.stat != stat) {
    known = {WithinTick(stat, now_ns) ? FileStat() : stat, ListFolder(folder)};
    std::erase_if(known.names, [&](const std::string& name) {
      const std::optional<std::string> path = Within(place_.root, folder.native() + "/" + name);
      return name == ".git" || (path && (IsOwnPath(*path) || snapshot_.files.contains(*path)));
    });
  }
  for (const std::string& name : known.names) {
    const std::string path = folder.native() + "/" + name;
    const std::optional<FileStat> entry = Lstat(path);
    if (entry && entry->folder()) {
      AddProductsBelow(path, now_ns, listing);
    } else if (entry) {
      listing[path] = entry->Text();
    }
  }
}

ProductOwners::Listing ProductOwners::List() {
  Listing listing;
  const std::int64_t now_ns = FileTimeNow(workspace_.state());
  AddProductsBelow(place_.root, now_ns, listing);
  for (const fs::path& folder : build_folders_) {
    AddProductsBelow(folder, now_ns, listing);
  }
  for (const std::string& folder : install_folders_) {
    if (!Within(place_.root, folder)) {
      listing[folder] = Stat(folder).value_or(FileStat()).Text();
    }
  }
  for (const fs::path& path : named_) {
    if (const std::optional<FileStat> stat = Stat(path); stat && stat->regular()) {
      listing[path] = stat->Text();
    }
    for (const std::string& name : ListFolder(path)) {
      listing[path / name] = Lstat(path / name).value_or(FileStat()).Text();
    }
  }
  std::erase_if(listing, [](const auto& item) { return IsBuildLog(item.first); });
  return listing;
}

bool ProductOwners::IsOwnedBy(const std::string& build, const std::string& path, const std::string& stat) const {
  const auto product = products_.find(path);
  return product != products_.end() && product->second.stat == stat && product->second.build == build;
}

bool ProductOwners::NoteBuild(const Gate& gate) {
  const std::string id = Sha256(BuildIdentity(gate)).substr(0, 16);
  std::ranges::copy(OutsideBuildFolders({&gate}, place_), std::inserter(build_folders_, build_folders_.end()));
  const Listing before = std::exchange(last_, List());
  bool spoiled = std::ranges::any_of(
      before, [&](const auto& item) { return !last_.contains(item.first) && !IsOwnedBy(id, item.first, item.second); });
  for (const auto& [path, stat] : last_) {
    const auto old = before.find(path);
    const bool added = old == before.end();
    if (!added && old->second == stat) {
      continue;
    }
    const bool own = added || IsOwnedBy(id, path, old->second);
    const std::string hash = HashIfSmall(path);
    Product& product = products_[path];
    const bool same_bytes = !added && product.stat == old->second && !hash.empty() && hash == product.hash;
    spoiled = spoiled || (!own && !same_bytes);
    product = {same_bytes && !own ? "" : id, stat, hash};
  }
  return spoiled;
}

void ProductOwners::Save() const {
  std::string text;
  for (const auto& [path, product] : products_) {
    if (last_.contains(path)) {
      text += path + '\0' + product.build + '\0' + product.stat + '\0' + product.hash + '\0';
    }
  }
  WriteAtomic(workspace_.state() / "products", text);
}

}  // namespace assay
