#include "tools/assay/mutation/curated/apply.h"

#include <set>

namespace assay {
namespace {

std::string WithLf(std::string text) { return ReplaceAll(std::move(text), "\r\n", "\n"); }

class Applier {
 public:
  Applier(const fs::path& root, const Snapshot& snapshot, const Patch& patch)
      : root_(root), snapshot_(snapshot), patch_(patch) {}

  Applied Run() {
    const std::string diff = patch_.diff + (patch_.diff.ends_with('\n') ? "" : "\n"), plain = WithLf(diff);
    for (std::string_view line : Split(plain, '\n')) {
      const bool header = Consume(line, "--- /") || Consume(line, "+++ /");
      if (header && !line.starts_with("dev/null") && Contains(plain, fmt::format("+++ /{}\n@@", line))) {
        Outside("/" + std::string(line));
      }
    }
    if (const std::string problem = ListPaths(plain); !problem.empty()) {
      return {{}, problem};
    }
    const bool saved_with_crlf = diff.substr(0, diff.find('\n')).ends_with('\r');
    Applied applied = Attempt(saved_with_crlf ? plain : diff, saved_with_crlf);
    if (!applied.problem.empty() && !saved_with_crlf) {
      applied = Attempt(plain, true);
    }
    if (applied.problem.empty() && applied.overlay.empty()) {
      applied.problem = "the patch changes nothing";
    }
    return applied;
  }

 private:
  [[noreturn]] void Outside(const std::string& path) const {
    throw Refused(Printable(fmt::format("{} reaches outside the tree, to {}", patch_.path, path)));
  }

  Captured GitApply(Strings arguments, const std::string& diff) const {
    arguments.insert(arguments.begin(),
                     {"-c", "core.autocrlf=false", "-c", "apply.ignoreWhitespace=no", "apply", "--whitespace=nowarn"});
    return Git(folder_.path()).With("GIT_CEILING_DIRECTORIES", folder_.path().parent_path()).Try(arguments, diff);
  }

  std::string Complaint(const Captured& captured) const {
    const std::string said =
        Printable(Cut(ReplaceAll(ReplaceAll(std::string(Trim(captured.err)), "error: ", ""), "\n", "; "), 300));
    if (Contains(said, "invalid path") || Contains(said, "beyond a symbolic link")) {
      Outside(said);
    }
    return said;
  }

  // A rename's old name shows only in reverse.
  std::string ListPaths(const std::string& diff) {
    for (const Strings& arguments : {Strings{"--numstat", "-z"}, {"--numstat", "-z", "--reverse"}}) {
      const Captured listed = GitApply(arguments, diff);
      if (listed.code != 0) {
        return Complaint(listed);
      }
      for (const std::string_view line : Split(listed.out, '\0')) {
        paths_.emplace(line.substr(line.find('\t', line.find('\t') + 1) + 1));
      }
      if (!Contains(diff, "\nrename from ") && !Contains(diff, "\ncopy from ")) {
        break;
      }
    }
    for (const std::string& path : paths_) {
      const std::string padded = "/" + path + "/";
      if (path.starts_with('/') || Contains(padded, "/../") || Contains(padded, "/.git/") || IsOwnPath(path)) {
        Outside(path);
      }
      for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
        if (fs::is_symlink(root_ / path.substr(0, end))) {
          Outside(path + ", by way of a link");
        }
      }
    }
    return "";
  }

  Applied Attempt(const std::string& diff, bool as_lf) const {
    Overlay originals;
    std::set<std::string> converted;
    for (const std::string& path : paths_) {
      fs::remove_all(folder_.path() / path);
      std::optional<OverlayFile> file = originals[path] = Original(path);
      if (file && as_lf && Contains(file->bytes, "\r\n") && file->bytes.find('\0') == std::string::npos) {
        file->bytes = WithLf(file->bytes);
        converted.insert(path);
      }
      if (file) {
        WriteOverlayFile(folder_.path() / path, *file);
      }
    }
    if (const Captured run = GitApply({}, diff); run.code != 0) {
      return {{}, Complaint(run)};
    }
    Applied applied;
    for (const auto& [path, original] : originals) {
      std::optional<OverlayFile> file = ReadOverlayFile(folder_.path() / path);
      if (file && converted.contains(path)) {
        file->bytes = ReplaceAll(file->bytes, "\n", "\r\n");
      }
      if (file == original) {
        continue;
      }
      if (file && file->mode == kModeLink &&
          !Within(root_, ((root_ / path).parent_path() / file->bytes).lexically_normal())) {
        Outside(file->bytes);
      }
      applied.overlay[path] = std::move(file);
    }
    return applied;
  }

  std::optional<OverlayFile> Original(const std::string& path) const {
    if (!snapshot_.files.contains(path)) {
      return std::nullopt;
    }
    std::optional<OverlayFile> file = ReadOverlayFile(root_ / path);
    if (file && BlobId(snapshot_.algorithm, file->bytes) == snapshot_.files.at(path).raw_id) {
      return file;
    }
    throw NotMeasured(fmt::format("{} was edited while the patches were being read; run again", path));
  }

  const fs::path& root_;
  const Snapshot& snapshot_;
  const Patch& patch_;
  const TempFolder folder_;
  std::set<std::string> paths_;
};

}  // namespace

Applied ApplyPatch(const fs::path& root, const Snapshot& snapshot, const Patch& patch) {
  return Applier(root, snapshot, patch).Run();
}

}  // namespace assay
