#include "tools/assay/tree/manifest.h"

#include <algorithm>
#include <charconv>

#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

constexpr std::string_view kHeader = "assay manifest 1";
constexpr std::size_t kMaxManifestBytes = 512 * kMiB;

// What is on disk, as far as behaviour goes.
std::string Fingerprint(const DiskFile& file) {
  return (file.stat.link() ? "l" : file.stat.executable() ? "x" : "f") + file.raw_id;
}

struct Manifest {
  Tree tree;
  std::map<std::string, std::string> fingerprints;
};

[[noreturn]] void Refuse(const fs::path& file, std::string_view why) {
  throw Refused(fmt::format("{} {}; make it again with `assay manifest` in the repository", file.string(), why));
}

// The text without its last line, which is its checksum.
std::string ReadChecked(const fs::path& file) {
  const std::string text = ReplaceAll(ReadText(file, kMaxManifestBytes), "\r\n", "\n");
  if (!text.starts_with(std::string(kHeader) + "\n")) {
    Refuse(file, "is not a manifest of version 1");
  }
  const std::size_t end = text.rfind("sha256 ");
  if (end == std::string::npos || Trim(text.substr(end + 7)) != Sha256(text.substr(0, end))) {
    Refuse(file, "fails its checksum");
  }
  return text.substr(0, end);
}

// The path that follows the space at `gap`.
std::string PathAfter(std::string_view line, std::size_t gap, const fs::path& file) {
  const std::string path = UnescapePath(line.substr(gap + 1));
  if (gap == std::string_view::npos || path.starts_with('/') || Contains("/" + path + "/", "/../")) {
    Refuse(file, "has a bad path");
  }
  return path;
}

// Lines are "entry MODE ID PATH" and "file FINGERPRINT PATH".
Manifest Parse(const fs::path& file) {
  constexpr std::size_t kIdAt = 7;
  const std::string text = ReadChecked(file);
  Manifest manifest;
  for (std::string_view line : Split(text, '\n')) {
    if (Consume(line, "entry ")) {
      const std::size_t gap = line.find(' ', kIdAt);
      manifest.tree.push_back(ParseEntry(fmt::format("{}\t{}", line.substr(0, gap), PathAfter(line, gap, file))));
    } else if (Consume(line, "file ")) {
      const std::size_t gap = line.find(' ');
      manifest.fingerprints[PathAfter(line, gap, file)] = line.substr(0, gap);
    }
  }
  SortTree(manifest.tree);
  return manifest;
}

void AddProblem(Snapshot& snapshot, const std::string& path, std::string_view what) {
  const Entry* holder = snapshot.Holder(path);
  snapshot.problems.emplace_back(
      holder != nullptr ? *holder : Entry{path},
      fmt::format("{} {} {}; copy both again from the repository", path, what, kManifestName));
}

void CheckListedFiles(const Manifest& manifest, const fs::path& root, const fs::path& state, Snapshot& snapshot) {
  HashCache cache(state / "manifest-blobs", snapshot.algorithm == Algorithm::kSha1 ? "sha1" : "sha256");
  for (const auto& [path, fingerprint] : manifest.fingerprints) {
    const std::optional<FileStat> stat = Lstat(root / path);
    if (!stat || stat->folder()) {
      AddProblem(snapshot, path, "is absent, and is listed in");
      continue;
    }
    DiskFile& file = snapshot.files[path];  // It is new here when it is ignored, and was added by force.
    const bool hashed_alike = file.raw_id.size() + 1 == fingerprint.size();
    if (!hashed_alike) {
      file = {*stat, CachedBlobId(cache, snapshot.algorithm, root, path, *stat)};
    }
    if (Fingerprint(file) != fingerprint) {
      AddProblem(snapshot, path, "differs from");
    }
  }
  cache.Save();
}

void AddUnlistedFiles(const Manifest& manifest, const Tree& on_disk, Snapshot& snapshot) {
  Tree unlisted;
  for (const Entry& entry : on_disk) {
    if (manifest.fingerprints.contains(entry.path) || FindEntry(manifest.tree, entry.path) != nullptr) {
      continue;
    }
    if (snapshot.Holder(entry.path) != nullptr) {
      AddProblem(snapshot, entry.path, "is inside a submodule, and is not listed in");
    } else {
      unlisted.push_back(entry);
      snapshot.untracked.push_back(entry.path);
    }
  }
  snapshot.tree.insert(snapshot.tree.end(), unlisted.begin(), unlisted.end());
  SortTree(snapshot.tree);
}

}  // namespace

std::string EscapePath(std::string_view path) {
  std::string text;
  for (const char c : path) {
    if (const auto byte = static_cast<unsigned char>(c); byte < 0x20 || byte > 0x7E || c == '%') {
      text += fmt::format("%{:02X}", byte);
    } else {
      text += c;
    }
  }
  return text;
}

std::string UnescapePath(std::string_view text) {
  std::string path;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%' && i + 2 < text.size()) {
      std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16);
      i += 2;
    }
    path += static_cast<char>(byte);
  }
  return path;
}

std::string WriteManifest(const Snapshot& snapshot) {
  std::string text = std::string(kHeader) + "\n";
  for (const Entry& entry : snapshot.tree) {
    text += fmt::format("entry {:o} {} {}\n", entry.mode, entry.id, EscapePath(entry.path));
  }
  for (const auto& [path, file] : snapshot.files) {
    text += fmt::format("file {} {}\n", Fingerprint(file), EscapePath(path));
  }
  return text + "sha256 " + Sha256(text) + "\n";
}

void ApplyManifest(const fs::path& root, const fs::path& state, Snapshot& snapshot) {
  const Manifest manifest = Parse(root / kManifestName);
  if (!manifest.tree.empty() && manifest.tree.front().id.size() == 64) {
    snapshot.algorithm = Algorithm::kSha256;
  }
  const Tree on_disk = std::exchange(snapshot.tree, manifest.tree);
  CheckListedFiles(manifest, root, state, snapshot);
  AddUnlistedFiles(manifest, on_disk, snapshot);
}

}  // namespace assay
