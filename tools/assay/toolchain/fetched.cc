// What CMake's FetchContent took. It puts each dependency in BUILD/_deps/NAME-src, and notes a download in a stamp
// file.
#include "tools/assay/base/regex.h"
#include "tools/assay/toolchain/toolchain.h"
#include "tools/assay/tree/git.h"

namespace assay {
namespace {

constexpr std::string_view kDeps = "/_deps/", kSource = "-src";
constexpr const char* kUnknown = "unknown";

// Only the last part of the path, since credentials may stand before the host and in the query.
std::string ArchiveName(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#;"));
  const std::size_t scheme = url.find("://");
  const std::size_t slash = url.rfind('/');
  const bool has_path = scheme == std::string_view::npos || slash > scheme + 2;
  const std::string_view name = url.substr(slash + 1);
  return has_path && !name.empty() ? std::string(name) : kUnknown;
}

// The stamp is in a build of its own, or with the policy CMP0168 in the main build. CMake 3.22 calls the URL `module`
// and the hash `tag`.
std::string DownloadRevision(const fs::path& deps, const std::string& name) {
  constexpr std::size_t kMostBytes = 65'536;
  const std::string in_subbuild =
      fmt::format("{0}-subbuild/{0}-populate-prefix/src/{0}-populate-stamp/{0}-populate-urlinfo.txt", name);
  std::string stamp =
      ReadStart(deps.parent_path() / "CMakeFiles/fc-stamp" / name / (name + "-urlinfo.txt"), kMostBytes);
  if (stamp.empty()) {
    stamp = ReadStart(deps / in_subbuild, kMostBytes);
  }
  if (Regex hash(R"((?m)^(?:hash=|tag=')(\w+=[0-9a-fA-F]+))"); hash.Search(stamp)) {
    return std::string(hash.Group(1));
  }
  Regex url(R"((?m)^(?:url\(s\)=|module=')([^'\n]+))");
  return url.Search(stamp) ? ArchiveName(url.Group(1)) : kUnknown;
}

std::string Revision(const fs::path& folder, const std::string& name) {
  if (Stat(folder / ".git")) {
    const Captured head = Git(folder).Try({"--git-dir=.git", "rev-parse", "--verify", "HEAD"});
    if (head.code == 0) {
      return std::string(Trim(head.out));
    }
  }
  return DownloadRevision(folder.parent_path(), name);
}

}  // namespace

Strings FetchedRevisions(const Strings& paths) {
  std::set<std::string_view> folders;
  for (const std::string_view path : paths) {
    const std::size_t deps = path.rfind(kDeps);
    const std::string_view folder = path.substr(0, path.find('/', deps + kDeps.size()));
    if (deps != std::string_view::npos && folder.ends_with(kSource)) {
      folders.insert(folder);
    }
  }
  NameSet revisions;
  for (const fs::path folder : folders) {
    std::string name = folder.filename();
    name.resize(name.size() - kSource.size());
    if (Stat(folder)) {
      revisions.insert(name + " " + Revision(folder, name));
    }
  }
  return {revisions.begin(), revisions.end()};
}

}  // namespace assay
