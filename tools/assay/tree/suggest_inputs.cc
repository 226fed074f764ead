#include "tools/assay/tree/suggest_inputs.h"

#include <algorithm>
#include <map>

#include "tools/assay/base/regex.h"
#include "tools/assay/tree/build_files.h"

namespace assay {
namespace {

// Folders are written with a final slash, and the root is empty.
std::string FolderOf(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }
std::string NameOf(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }
std::string Extension(const std::string& name) { return fs::path(name).extension(); }

// From the root down.
Strings FoldersAbove(std::string_view path) {
  Strings folders = {""};
  for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
    folders.emplace_back(path.substr(0, end + 1));
  }
  return folders;
}

// The text as part of a pattern. TOML holds only UTF-8, so other bytes become wildcards.
std::string Escaped(std::string_view text) {
  thread_local Regex utf8(
      R"(\A(?:[\0-\x7f]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})*+\z)");
  std::string pattern = LiteralPattern(text).substr(1);
  if (!utf8.Search(pattern)) {
    std::ranges::replace_if(pattern, [](unsigned char c) { return c >= 0x80; }, '?');
  }
  return pattern;
}

bool MatchesAny(const Strings& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [name](const std::string& pattern) { return MatchName(pattern, name); });
}

bool IsConfiguration(const std::string& name) {
  static const Strings kNames = {"CMake*Presets.json", "*.cmake.in",     "Cargo.*",         "build.rs",
                                 "rust-toolchain*",    "pyproject.toml", "setup.cfg",       "MANIFEST.in",
                                 "pytest.ini",         ".pytest.ini",    "tox.ini",         "requirements*.txt",
                                 "pytest.toml",        "conftest.py",    ".python-version", "uv.lock",
                                 "poetry.lock",        "conanfile.*",    "vcpkg.json"};
  return IsBuildFile(name) || MatchesAny(kNames, name);
}

bool IsCompiled(const std::string& name) { return Has({".c", ".cc", ".cpp", ".cxx", ".cu", ".rs"}, Extension(name)); }

// The pattern for the files of one kind. C, C++ and CUDA sources and headers are one kind, because a new header beside
// a source shadows any other of its name, and a pattern for headers alone might match no file yet.
std::string KindOf(const std::string& name) {
  const std::string extension = Extension(name);
  if (Has({".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hh", ".hpp", ".hxx"}, extension)) {
    return "*.[ch]*";
  }
  const bool stands_alone = IsConfiguration(name) && !Has({".cmake", ".mk", ".py"}, extension);
  return extension.empty() || stands_alone ? Escaped(name) : "*" + Escaped(extension);
}

Strings UsualTestNames(const std::string& extension) {
  return {"test*" + extension, "*_test" + extension, "*_tests" + extension, "*_unittest" + extension};
}

struct Folder {
  NameSet read, unread;
};

// The patterns for the files that lie directly in one folder, without the folder's path.
class FolderPatterns {
 public:
  FolderPatterns(std::string path, const Folder& folder, const Globs& tests)
      : path_(std::move(path)), folder_(folder), tests_(tests) {
    for (const std::string& name : folder.read) {
      kinds_.insert(IsLoneFileAtRoot(name) ? Escaped(name) : KindOf(name));
      read_extensions_.insert(Extension(name));
    }
    std::map<std::string, Strings> unwanted;  // By extension.
    for (const std::string& name : folder.unread) {
      if (Takes(name) && IsAnotherGates(name)) {
        unwanted[Extension(name)].push_back(name);
      }
    }
    for (const auto& [extension, names] : unwanted) {
      LeaveOut(extension, names);
    }
    for (const std::string& name : folder.unread) {
      if (IsConfiguration(name) && !Takes(name)) {
        names_.insert(Escaped(name));
      }
    }
  }

  void AppendTo(Strings& patterns) const {
    const std::string start = "/" + Escaped(path_);
    for (const std::string& kind : kinds_) {
      patterns.push_back(start + kind);
    }
    for (const std::string& exception : exceptions_) {
      patterns.push_back("!" + start + exception);
    }
    for (const std::string& name : names_) {
      patterns.push_back(start + name);
    }
  }

 private:
  bool Takes(const std::string& name) const {
    const auto matches = [&](const std::string& pattern) { return MatchName(pattern, name); };
    return std::ranges::any_of(kinds_, matches) && std::ranges::none_of(exceptions_, matches);
  }

  // Files at the root have little to do with each other: README.md says nothing of CHANGELOG.md.
  bool IsLoneFileAtRoot(const std::string& name) const {
    const std::string kind = KindOf(name);
    if (!path_.empty() || Has({"*.[ch]*", "*.py", "*.rs"}, kind)) {
      return false;
    }
    return std::ranges::any_of(folder_.unread, [&](const std::string& other) { return MatchName(kind, other); });
  }

  // Of an unread file: a test, or a source in a language that this gate does not compile here.
  bool IsAnotherGates(const std::string& name) const {
    if (IsCompiled(name) && !read_extensions_.contains(Extension(name))) {
      return true;
    }
    const bool is_script = Has({".py", ".sh"}, Extension(name)) && MatchesAny(UsualTestNames(Extension(name)), name);
    return (IsCompiled(name) || is_script) && tests_.Matches(path_ + name);
  }

  // Where the gate reads most of the files that look like these, a new one is likely to be its own too.
  void LeaveOut(const std::string& extension, const Strings& names) {
    Strings shapes = UsualTestNames(extension);
    shapes.push_back("*" + extension);
    const std::string shape = *std::ranges::find_if(shapes, [&](const std::string& pattern) {
      return std::ranges::all_of(names, [&](const std::string& name) { return MatchName(pattern, name); });
    });
    Strings read_alike;
    std::ranges::copy_if(folder_.read, std::back_inserter(read_alike),
                         [&](const std::string& name) { return MatchName(shape, name); });
    if (read_alike.size() > names.size()) {
      std::ranges::transform(names, std::inserter(exceptions_, exceptions_.end()), Escaped);
      return;
    }
    if (kinds_.erase(shape) == 0) {
      exceptions_.insert(shape);
    }
    std::ranges::transform(read_alike, std::inserter(names_, names_.end()), Escaped);
  }

  const std::string path_;
  const Folder& folder_;
  const Globs& tests_;
  NameSet read_extensions_;
  NameSet kinds_, exceptions_, names_;  // Each outranks those before it.
};

// What the gate read, as entries of the tree.
struct Reading {
  NameSet files, submodules;
  NameSet folders;  // Those that hold any of these, at any depth.
};

Reading ReadingOf(const Config& config, const Snapshot& snapshot, const Strings& used) {
  Reading reading;
  for (const std::string& path : used) {
    const Entry* entry = snapshot.Holder(path);
    if (entry == nullptr || config.outputs.AnyMatches(entry->path)) {
      continue;
    }
    (entry->submodule() ? reading.submodules : reading.files).insert(entry->path);
    const Strings folders = FoldersAbove(entry->path);
    reading.folders.insert(folders.begin(), folders.end());
  }
  if (!reading.submodules.empty()) {
    reading.files.insert(".gitmodules");
  }
  return reading;
}

// Tools look for their configuration in these subfolders too.
bool MayConfigure(const Reading& reading, const std::string& folder) {
  if (reading.folders.contains(folder) || folder.empty()) {
    return true;
  }
  const std::string path = folder.substr(0, folder.size() - 1);
  return Has({"cmake", ".cargo"}, NameOf(path)) && reading.folders.contains(FolderOf(path));
}

std::map<std::string, Folder> FoldersInUse(const Config& config, const Tree& tree, const Reading& reading) {
  std::map<std::string, Folder> folders;
  for (const Entry& entry : tree) {
    const std::string path = FolderOf(entry.path);
    if (entry.submodule() || !MayConfigure(reading, path) || config.outputs.AnyMatches(entry.path)) {
      continue;
    }
    const bool read = reading.files.contains(entry.path) || ("/" + path).ends_with("/.cargo/");
    Folder& folder = folders[path];
    (read ? folder.read : folder.unread).insert(NameOf(entry.path));
  }
  return folders;
}

// The folders that hold a submodule, or a file that the patterns do not take. The root counts as one.
NameSet PartlyTakenFolders(const Tree& tree, const Strings& patterns) {
  const Globs globs(patterns);
  NameSet partly = {""};
  for (const Entry& entry : tree) {
    if (!partly.contains(FolderOf(entry.path)) && (entry.submodule() || !globs.Matches(entry.path))) {
      const Strings folders = FoldersAbove(entry.path);
      partly.insert(folders.begin(), folders.end());
    }
  }
  return partly;
}

}  // namespace

Strings SuggestInputs(const Config& config, const Snapshot& snapshot, const Strings& used) {
  const Reading reading = ReadingOf(config, snapshot, used);
  const Globs tests(config.TestPatterns());
  std::map<std::string, Strings> by_folder;
  Strings all;
  for (const auto& [path, folder] : FoldersInUse(config, snapshot.tree, reading)) {
    const FolderPatterns patterns(path, folder, tests);
    patterns.AppendTo(by_folder[path]);
    patterns.AppendTo(all);
  }
  for (const std::string& submodule : reading.submodules) {
    by_folder[submodule + "/"] = {"/" + Escaped(submodule) + "/**"};
  }

  // One pattern stands for a folder of which every file is taken.
  const NameSet partly = PartlyTakenFolders(snapshot.tree, all);
  Strings suggested;
  for (const auto& [path, patterns] : by_folder) {
    const Strings above = FoldersAbove(path);
    const auto whole = std::ranges::find_if(above, [&](const std::string& folder) { return !partly.contains(folder); });
    if (whole == above.end()) {
      suggested.insert(suggested.end(), patterns.begin(), patterns.end());
    } else if (const std::string pattern = "/" + Escaped(*whole) + "**"; !Has(suggested, pattern)) {
      suggested.push_back(pattern);
    }
  }
  return suggested;
}

}  // namespace assay
