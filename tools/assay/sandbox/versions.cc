#include "tools/assay/sandbox/versions.h"

#include <algorithm>

#include "tools/assay/observe/event.h"
#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

using Kind = Dependency::Kind;

std::string TypeOf(const FileStat& stat) {
  if (stat.mode == 0) {
    return kAbsent;
  }
  return stat.regular() ? fmt::format("file{}", stat.executable() ? "x" : "") : fmt::format("{:o}", stat.mode >> 12);
}

std::string InodeOfProgram(const std::string& name, const Place& place) {
  const std::optional<fs::path> program = FindProgram(name, place.env, place.root);
  return program ? std::to_string(Stat(*program).value_or(FileStat()).inode) : kAbsent;
}

std::string SizeOf(const FileStat& stat) {
  return stat.regular() ? fmt::format("{} {}", TypeOf(stat), stat.size) : TypeOf(stat);
}

}  // namespace

Strings FilesRead(const std::vector<Dependency>& reads) {
  Strings paths;
  for (const Dependency& read : reads) {
    if ((read.kind == Kind::kContent || read.kind == Kind::kLink) && read.version != kAbsent) {
      paths.push_back(read.path);
    }
  }
  return paths;
}

bool Versions::PassesOver(const std::string& path) const {
  if (!IsOutside(path)) {
    return !sources_.Has(path) && (IsIncidental(path) || IsBookkeeping(path));
  }
  const bool is_state = path.starts_with(own_folder_) && !path.starts_with(caches_);
  // The name of a folder that holds the project too says nothing about a file.
  const auto differs = std::ranges::mismatch(path, own_folder_).in1;
  const std::string_view own_part = std::string_view(path).substr(path.rfind('/', differs - path.begin() - 1));
  return is_state || IsIncidental(own_part) || IsBookkeeping(own_part);
}

bool Versions::IsOurs(const std::string& path) const {
  return IsOutside(path) ? path.starts_with(caches_) : place_.is_copy && !sources_.Has(path);
}

std::string Versions::Of(Kind kind, const std::string& path) const {
  const auto stat = [&] { return Lstat(sources_.Absolute(path)).value_or(FileStat()); };
  switch (kind) {
    case Kind::kContent: {
      if (sources_.Has(path)) {
        return sources_.VersionOf(path);
      }
      const FileStat now = stat();
      return now.regular() ? now.Text() : TypeOf(now);
    }
    case Kind::kSize:
      return SizeOf(stat());
    case Kind::kType:
      return TypeOf(stat());
    case Kind::kNames:
      return NamesVersion(sources_.Absolute(path));
    case Kind::kLink:
      return ReadLink(sources_.Absolute(path));
    case Kind::kSourceType:
      return sources_.Has(path) || sources_.HasFolder(path) ? TypeOf(stat()) : kAbsent;
    case Kind::kSourceNames:
      return sources_.VersionOfNames(path);
    case Kind::kProgram:
      return InodeOfProgram(path, place_);
    case Kind::kLayout:
    case Kind::kBuild:
      break;
  }
  throw std::logic_error("no file has a version of this kind");
}

std::string Versions::ByBytes(Kind kind, const std::string& path) const {
  constexpr std::int64_t kQuickerThanACacheBytes = 64 * 1024;
  const std::string file = sources_.Absolute(path);
  const std::optional<FileStat> stat = kind == Kind::kContent && IsOurs(path) ? Lstat(file) : std::nullopt;
  if (!stat || !stat->regular()) {
    return Of(kind, path);
  }
  const bool small = stat->size <= kQuickerThanACacheBytes;
  return (small ? Sha256(ReadStart(file, stat->size)) : CachedSha256(state_, file)) + (stat->executable() ? "x" : "");
}

std::string Versions::ContentAsItWas(const std::string& path, const FileStat& before) const {
  if (sources_.Has(path)) {
    return sources_.VersionOf(path);
  }
  if (!before.regular()) {
    return TypeOf(before);
  }
  const bool can_be_hashed = IsOurs(path) && Lstat(sources_.Absolute(path)) == before;
  return can_be_hashed ? ByBytes(Kind::kContent, path) : before.Text();
}

std::vector<Dependency> Versions::ReadsOf(const Observation& observation) const {
  std::vector<Dependency> reads;
  for (const SeenFile& file : observation.files) {
    const std::string path = sources_.Shorten(file.path);
    if (file.uses == 0 || PassesOver(path)) {
      continue;
    }
    if ((file.uses & Use::kFollowed) != 0) {
      reads.push_back({Kind::kLink, path, Of(Kind::kLink, path)});
    }
    if ((file.uses & Use::kListed) != 0) {
      reads.push_back({Kind::kNames, path, file.names});
    }
    if ((file.uses & Use::kContent) != 0) {
      reads.push_back({Kind::kContent, path, ContentAsItWas(path, file.before)});
    } else if ((file.uses & Use::kSized) != 0) {
      reads.push_back({Kind::kSize, path, SizeOf(file.before)});
    } else if ((file.uses & Use::kSought) != 0) {
      reads.push_back({Kind::kType, path, TypeOf(file.before)});
    }
  }
  return reads;
}

}  // namespace assay
