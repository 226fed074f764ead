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

// Lines are "entry MODE ID PATH" and "file FINGERPRINT PATH".
Manifest Parse(const fs::path& file) {
  const std::string text = ReplaceAll(ReadText(file, kMaxManifestBytes), "\r\n", "\n");
  const auto refuse = [&](std::string_view why) {
    throw Refused(fmt::format("{} {}; make it again with `assay manifest` in the repository", file.string(), why));
  };
  if (!text.starts_with(std::string(kHeader) + "\n")) {
    refuse("is not a manifest of version 1");
  }
  const std::size_t end = text.rfind("sha256 ");
  if (end == std::string::npos || Trim(text.substr(end + 7)) != Sha256(text.substr(0, end))) {
    refuse("fails its checksum");
  }
  Manifest manifest;
  for (std::string_view line : Split(std::string_view(text).substr(0, end), '\n')) {
    const bool entry = Consume(line, "entry ");
    if (!entry && !Consume(line, "file ")) {
      continue;
    }
    const std::size_t gap = line.find(' ', entry ? 7 : 0);
    const std::string path = UnescapePath(line.substr(gap + 1));
    if (gap == std::string_view::npos || path.starts_with('/') || Contains("/" + path + "/", "/../")) {
      refuse("has a bad path");
    }
    if (entry) {
      manifest.tree.push_back(ParseEntry(fmt::format("{}\t{}", line.substr(0, gap), path)));
    }
    if (!entry) {
      manifest.fingerprints[path] = line.substr(0, gap);
    }
  }
  SortTree(manifest.tree);
  return manifest;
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
  Snapshot listed{.tree = manifest.tree};
  if (!listed.tree.empty() && listed.tree.front().id.size() == 64) {
    snapshot.algorithm = Algorithm::kSha256;
  }
  HashCache cache(state / "manifest-blobs", snapshot.algorithm == Algorithm::kSha1 ? "sha1" : "sha256");
  const auto problem = [&](const std::string& path, std::string_view what) {
    const Entry* holder = listed.Holder(path);
    snapshot.problems.emplace_back(
        holder != nullptr ? *holder : Entry{path},
        fmt::format("{} {} {}; copy both again from the repository", path, what, kManifestName));
  };

  for (const auto& [path, fingerprint] : manifest.fingerprints) {
    const std::optional<FileStat> stat = Lstat(root / path);
    if (!stat || stat->folder()) {
      problem(path, "is absent, and is listed in");
      continue;
    }
    DiskFile& file = snapshot.files[path];  // It is new here when it is ignored, and was added by force.
    if (file.raw_id.size() + 1 != fingerprint.size()) {
      const std::string* known = cache.Find(path, *stat);
      file = {*stat, known != nullptr ? *known : BlobIdOfFile(snapshot.algorithm, root / path, *stat)};
      if (known == nullptr) {
        cache.Store(path, *stat, file.raw_id);
      }
    }
    if (Fingerprint(file) != fingerprint) {
      problem(path, "differs from");
    }
  }
  cache.Save(true);

  Tree tree = manifest.tree;
  for (const Entry& entry : snapshot.tree) {
    if (manifest.fingerprints.contains(entry.path) || FindEntry(listed.tree, entry.path) != nullptr) {
      continue;
    }
    if (listed.Holder(entry.path) != nullptr) {
      problem(entry.path, "is inside a submodule, and is not listed in");
    } else {
      tree.push_back(entry);
      snapshot.untracked.push_back(entry.path);
    }
  }
  SortTree(tree);
  snapshot.tree = std::move(tree);
}

}  // namespace assay
