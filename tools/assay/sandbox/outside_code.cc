#include "tools/assay/sandbox/outside_code.h"

#include <algorithm>

#include "tools/assay/sandbox/caches.h"
#include "tools/assay/sandbox/known_files.h"

namespace assay {
namespace {

std::string_view StemOf(std::string_view path) {
  const std::string_view name = BaseName(path);
  return name.substr(0, name.find('.'));
}

std::string FolderOf(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

std::string Below(const std::string& folder, std::string_view name) {
  return fmt::format("{}{}{}", folder, folder.empty() ? "" : "/", name);
}

bool IsOtherPeoples(const std::string& path) {
  return std::ranges::any_of(Split(path, '/'), [](std::string_view part) {
    return Has({"third_party", "thirdparty", "3rdparty", "third-party", "vendor", "_vendor", "external", "extern",
                "fixtures", "testdata", "site-packages"},
               part);
  });
}

// The folders from which the tree's modules are imported once it is installed.
NameSet ImportFolders(const Strings& python_files) {
  NameSet folders = {"", "src", "python", "lib"};
  for (const std::string& path : python_files) {
    const std::string folder = FolderOf(path);
    if (Has({"pyproject.toml", "setup.py", "setup.cfg"}, BaseName(path))) {
      folders.insert({folder, Below(folder, "src"), Below(folder, "python")});
    }
    const bool is_package = BaseName(path) == "__init__.py" && !folder.empty();
    if (is_package && !std::ranges::binary_search(python_files, Below(FolderOf(folder), "__init__.py"))) {
      folders.insert(FolderOf(folder));
    }
  }
  return folders;
}

// Each as its name and the folder that holds it.
std::set<std::pair<std::string, std::string>> TopLevelModules(const Strings& python_files) {
  const NameSet folders = ImportFolders(python_files);
  std::set<std::pair<std::string, std::string>> modules;
  for (const std::string& file : python_files) {
    for (std::string path = file; file.ends_with(".py") && !path.empty(); path = FolderOf(path)) {
      if (folders.contains(FolderOf(path))) {
        modules.emplace(BaseName(path), FolderOf(path));
      }
    }
  }
  return modules;
}

bool IsStandardLibrary(std::string_view path) {
  return Contains(path, "/lib/python3") && !Contains(path, "-packages/");
}

class Check {
 public:
  Check(const Observation& observation, const Provided& provided, const BuildMemory& memory)
      : observation_(observation), provided_(provided), memory_(memory), sources_(memory.versions().sources()) {
    for (const SeenFile& file : observation.files) {
      const std::string path = sources_.Shorten(file.path);
      if (IsLoaded(file) && IsOwn(path)) {
        own_loaded_.emplace(StemOf(path));
        ran_own_program_ = ran_own_program_ || (file.executed && !sources_.Has(path));
      }
    }
    for (const auto& product : memory.products()) {
      if (!IsOutside(product.first) && !Contains(product.first, "site-packages/") &&
          !Contains(product.first, "CMakeFiles/")) {
        built_.emplace(StemOf(product.first), product.first);
      }
    }
  }

  Strings Run(const std::vector<fs::path>& lent) {
    const Strings read_by_script = SourcesReadByScript(observation_, sources_);
    for (const SeenFile& file : observation_.files) {
      const std::string path = sources_.Shorten(file.path);
      const auto holds_it = [&](const fs::path& declared) { return Within(declared, file.path).has_value(); };
      if (!IsLoaded(file) || IsOwn(path) || std::ranges::any_of(lent, holds_it)) {
        continue;
      }
      RequireKnownOriginIfCached(file.path, sources_, read_by_script);
      if (IsLibrary(path)) {
        CheckLibrary(file);
      } else if (file.executed && !ran_own_program_) {
        CheckProgram(file);
      }
      if ((path.ends_with(".py") || IsLibrary(path)) && !IsStandardLibrary(path)) {
        CheckModule(file.path);
      }
    }
    return std::move(twins_);
  }

 private:
  static bool IsLoaded(const SeenFile& file) {
    return file.before.regular() && (file.uses & Use::kContent) != 0 && (file.uses & Use::kOnlyMoved) == 0;
  }

  // What the build has installed elsewhere is the tree's too.
  bool IsOwn(const std::string& path) const {
    return memory_.products().contains(path) || (!IsOutside(path) && !Contains(path, "site-packages/"));
  }

  void Compare(const std::string& outside, const std::string& own, std::string_view remedy) {
    if (HaveSameBytes(outside, sources_.Absolute(own))) {
      twins_.push_back(own);
      return;
    }
    throw NotMeasured(fmt::format("the run loaded {}, and not the tree's {}; {}", outside, own, remedy));
  }

  // A tool such as CTest may well load the system's copy of a library that the tree builds too.
  bool IsLoadedForTheTests(const SeenFile& library) const {
    return std::ranges::any_of(library.loaders, [&](const std::string& program) {
      const bool interprets = BaseName(program).starts_with("python") && !own_loaded_.contains(StemOf(library.path));
      return IsOwn(sources_.Shorten(program)) || interprets;
    });
  }

  void CheckLibrary(const SeenFile& file) {
    const std::string_view stem = StemOf(file.path);
    const bool is_part_of_a_package = !stem.starts_with("lib") && Stat(FolderOf(file.path) + "/__init__.py");
    Strings own;
    for (const auto* names : {&provided_.libraries, &std::as_const(built_)}) {
      for (auto [item, end] = names->equal_range(stem); item != end; ++item) {
        if (IsLibrary(item->second)) {
          own.push_back(item->second);
        }
      }
    }
    if (own.empty() || is_part_of_a_package || !IsLoadedForTheTests(file)) {
      return;
    }
    const auto equal = std::ranges::find_if(
        own, [&](const std::string& path) { return HaveSameBytes(file.path, sources_.Absolute(path)); });
    Compare(file.path, equal == own.end() ? own.front() : *equal,
            "look at LD_LIBRARY_PATH, or list it in `files` if the gate is meant to load it");
  }

  void CheckProgram(const SeenFile& file) {
    for (auto [item, end] = built_.equal_range(StemOf(file.path)); item != end; ++item) {
      if (BaseName(item->second) == BaseName(file.path) && IsCompiledFile(sources_.Absolute(item->second))) {
        return Compare(file.path, item->second, "name the tree's program by its path, or list the other in `files`");
      }
    }
  }

  void CheckModule(const std::string& path) {
    for (std::size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1)) {
      const std::string_view inside = std::string_view(path).substr(slash + 1);
      const std::string_view top = inside.substr(0, inside.find('/'));
      const auto [first, end] = provided_.packages.equal_range(top);
      // A project's folder often has its package's name, and no module is imported through its .assay or .venv.
      const bool is_importable = !Contains(FolderOf(std::string(inside)), ".");
      if (first != end && is_importable && !Stat(path.substr(0, slash) + "/__init__.py")) {
        Strings folders;
        std::transform(first, end, std::back_inserter(folders), [](const auto& item) { return item.second; });
        CheckModuleIn(path, inside, folders);
      }
    }
  }

  // `inside` is the module's path from the folder that it was imported from.
  void CheckModuleIn(const std::string& path, std::string_view inside, const Strings& folders) {
    const std::string top(inside.substr(0, inside.find('/')));
    const auto has = [&](std::string_view file) {
      return std::ranges::find_if(
          folders, [&](const std::string& folder) { return Stat(sources_.Absolute(Below(folder, file))).has_value(); });
    };
    const auto remedy = [](const std::string& folder) {
      return fmt::format("add `env = {{ PYTHONPATH = \"{}\" }}` to the gate, or a `build` that installs the tree",
                         folder.empty() ? "." : folder);
    };
    if (const auto folder = has(inside); folder != folders.end()) {
      return Compare(path, Below(*folder, inside), remedy(*folder));
    }
    const auto folder = has(top + "/__init__.py");
    const bool is_written_by_installing = Contains(BaseName(inside), "version");
    if (folder != folders.end() && !is_written_by_installing) {
      throw NotMeasured(
          fmt::format("the run loaded {}, which the tree's {} lacks; {}", path, Below(*folder, top), remedy(*folder)));
    }
  }

  const Observation& observation_;
  const Provided& provided_;
  const BuildMemory& memory_;
  const Sources& sources_;
  std::multimap<std::string, std::string, std::less<>> built_;
  NameSet own_loaded_;
  bool ran_own_program_ = false;
  Strings twins_;
};

}  // namespace

Provided::Provided(const Sources& sources) {
  Hasher hasher;
  Strings python_files;
  sources.ForEach([&](const std::string& path, bool is_link) {
    if (is_link) {
      hasher.Add(path + '\0' + sources.VersionOf(path));
    } else if (path.ends_with(".py") || path.ends_with("pyproject.toml") || path.ends_with("setup.cfg")) {
      python_files.push_back(path);
    } else if (IsLibrary(path)) {
      libraries.emplace(StemOf(path), path);
      hasher.Add(path + '\0');
    }
  });
  std::erase_if(python_files, IsOtherPeoples);
  std::ranges::sort(python_files);
  for (const auto& [name, folder] : TopLevelModules(python_files)) {
    packages.emplace(name, folder);
    hasher.Add(name.ends_with(".py") && name.starts_with("test") ? "" : Below(folder, name) + '\0');
  }
  version_ = hasher.Hex();
}

Strings RequireTheTreesCode(const Observation& observation, const Provided& provided, const BuildMemory& memory,
                            const std::vector<fs::path>& lent) {
  return Check(observation, provided, memory).Run(lent);
}

}  // namespace assay
