#include "tools/assay/sandbox/product_owners.h"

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

Strings InstallFolders(const Env& env) {
  Strings folders;
  const std::string path = Lookup(env, "PATH");
  for (const std::string_view bin : Split(path, ':')) {
    for (const char* pattern : {"bin", "lib", "lib/python*/*-packages"}) {
      std::ranges::copy(Expand(fs::path(bin).parent_path(), pattern), std::back_inserter(folders));
    }
  }
  return folders;
}

}  // namespace

ProductOwners::ProductOwners(const Workspace& workspace, const Snapshot& snapshot, const Gates& gates,
                             const Place& place)
    : workspace_(workspace), snapshot_(snapshot), gates_(gates), place_(place) {
  Strings named = InstallFolders(place.env);
  for (const Gate* gate : gates) {
    std::ranges::copy(NamedPaths(*gate, place), std::back_inserter(named));
  }
  for (const std::string& word : named) {
    const fs::path path = (place.root / word).lexically_normal();
    if (!Within(place.root, path) && !Within("/dev", path)) {
      outside_.insert(path);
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

ProductOwners::Listing ProductOwners::List() const {
  Listing listing;
  const auto add_files_below = [&](const fs::path& folder) {
    Walk(folder, [&](const std::string& path, const FileStat& stat) {
      if (IsOwnPath(path) || path == ".git") {
        return false;
      }
      const bool source = folder == place_.root && snapshot_.files.contains(path);
      if (!stat.folder() && !source) {
        listing[folder / path] = stat.Text();
      }
      return true;
    });
  };
  add_files_below(place_.root);
  for (const fs::path& folder : OutsideBuildFolders(gates_, place_)) {
    add_files_below(folder);
  }
  for (const fs::path& path : outside_) {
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

bool ProductOwners::NoteBuild(const std::string& build) {
  const std::string id = Sha256(build).substr(0, 16);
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
    product = {same_bytes ? product.build : id, stat, hash};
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
