#include "tools/assay/sandbox/build_graph.h"

#include <algorithm>

#include "tools/assay/sandbox/build_data.h"
#include "tools/assay/sandbox/programs.h"

namespace assay {
namespace {

class Tracer {
 public:
  Tracer(fs::path folder, const fs::path& root, const Snapshot& snapshot, bool built)
      : folder_(std::move(folder)), root_(root), snapshot_(snapshot), built_(built) {}

  // The entries of the tree that the programs were compiled or configured from.
  std::set<const Entry*> Trace(const Strings& programs) {
    const std::unique_ptr<BuildData> data = BuildData::Open(folder_, programs.front());
    Strings dead;
    rules_ = data->Rules(programs, dead);
    if (!dead.empty()) {
      const std::string name = Shown(dead.front());
      throw NotMeasured(
          fmt::format("the build no longer makes {}; remove it (rm {}) and correct the gate", name, ShellQuote(name)));
    }
    Strings made;
    std::ranges::copy_if(programs, std::back_inserter(made),
                         [&](const std::string& file) { return rules_.contains(file); });
    if (made.empty()) {
      return {};
    }
    for (const std::string& program : made) {
      Visit(program, program);
    }
    std::set<std::string> generated;
    for (const auto& [object, headers] : objects_.empty() ? Prerequisites() : data->Headers(objects_)) {
      for (const std::string& header : headers) {
        Note(header);
        RequireNewer(object, header);
        const auto in_folder = Within(folder_, (folder_ / header).lexically_normal());
        if (in_folder && !Note(header)) {
          generated.insert(*in_folder);
        }
      }
    }
    if (!generated.empty()) {
      rules_.merge(data->Rules({generated.begin(), generated.end()}, dead));
    }
    for (const std::string& header : generated) {
      Visit(header, header);
    }
    if (const std::optional<std::string> outdated = data->Outdated(made)) {
      throw NotMeasured(fmt::format(
          "the command for {} has changed since it was made; give the gate a `build` that makes it", Shown(*outdated)));
    }
    for (const std::string& file : data->ConfiguredFrom()) {
      if (Note(file)) {
        RequireNewer("CMakeFiles/cmake.check_cache", file);  // CMake writes it whenever it configures.
      }
    }
    return sources_;
  }

  // The files outside the root that Trace met.
  const NameSet& beyond() const { return beyond_; }

 private:
  void Visit(const std::string& node, std::string product) {
    if (!seen_.emplace(node, product).second) {
      return;
    }
    const bool linked_in = node.ends_with(".o") || node.ends_with(".a") || node.starts_with('\n');
    if (!linked_in) {
      product = node;
    }
    Note(node);
    if (!rules_.contains(node)) {
      return;
    }
    if (node.ends_with(".o")) {
      objects_.insert(node);
      RequireNewer(product, node);
      for (const std::string& source : rules_.at(node)) {
        RequireNewer(node, source);
      }
    }
    for (const std::string& input : rules_.at(node)) {
      // After a build, a generator may rightly have left its output as it was.
      if (!built_ && Note(input)) {
        RequireNewer(product, input);
      }
      Visit(input, product);
    }
  }

  // The path from the root, if it lies inside.
  const std::optional<std::string>& InRoot(const std::string& path) {
    const auto [entry, fresh] = resolved_.try_emplace(path);
    if (!fresh) {
      return entry->second;
    }
    const fs::path full = folder_ / path;
    std::string& folder = real_folders_[full.parent_path()];
    std::error_code ignored;
    if (folder.empty()) {
      folder = fs::weakly_canonical(full.parent_path(), ignored);
    }
    const std::string real = folder + "/" + full.filename().native();
    entry->second = Within(root_, real);
    if (!entry->second) {
      beyond_.insert(real);
    }
    return entry->second;
  }

  std::string Shown(const std::string& path) { return InRoot(path).value_or(folder_ / path); }

  bool Note(const std::string& path) {
    const Entry* entry =
        InRoot(path) && snapshot_.files.contains(*InRoot(path)) ? snapshot_.Holder(*InRoot(path)) : nullptr;
    if (entry != nullptr && sources_.insert(entry).second && entry->mode == kModeLink) {
      const fs::path link = root_ / entry->path;
      std::error_code gone;
      Note(link.parent_path() / fs::read_symlink(link, gone));
    }
    return entry != nullptr;
  }

  void RequireNewer(const std::string& made, const std::string& source) {
    if (!InRoot(source) && !source.ends_with(".o")) {
      return;
    }
    const std::optional<FileStat> from = Stat(folder_ / source), to = Stat(folder_ / made);
    if (!from || !to || from->mtime_ns <= to->mtime_ns) {
      return;
    }
    const bool future = from->mtime_ns > from->ctime_ns;
    throw NotMeasured(
        fmt::format("{} is older than {}; {}", Shown(made), Shown(source),
                    future ? "that is dated in the future, so touch it" : "give the gate a `build` that makes it"));
  }

  const fs::path folder_;
  const fs::path& root_;
  const Snapshot& snapshot_;
  const bool built_;
  Prerequisites rules_;
  std::map<std::string, std::optional<std::string>> resolved_;
  std::map<std::string, std::string> real_folders_;
  std::set<std::pair<std::string, std::string>> seen_;
  std::set<std::string> objects_;
  std::set<const Entry*> sources_;
  NameSet beyond_;
};

// CMake does not remove CTest's list when testing is turned off.
void RequireTestingOn(const fs::path& folder, const fs::path& root) {
  if (!Stat(folder / "CMakeCache.txt") || !Stat(folder / "CTestTestfile.cmake")) {
    return;
  }
  for (const char* pattern : {"Makefile", "*.ninja", "CMakeFiles/*.ninja"}) {
    for (const std::string& file : Expand(folder, pattern)) {
      if (Contains(ReadFile(file), "Running tests...")) {
        return;
      }
    }
  }
  throw NotMeasured(fmt::format("CMake no longer enables testing, and CTest ran an old list; remove the folder {}",
                                Within(root, folder).value_or(folder)));
}

// The other project or checkout, if any, that a CMake folder builds.
std::optional<fs::path> ForeignSources(const fs::path& folder, const fs::path& root) {
  const std::string named = CacheEntry(folder, "CMAKE_HOME_DIRECTORY");
  if (named.empty()) {
    return std::nullopt;
  }
  const fs::path home = fs::weakly_canonical(named);
  for (fs::path above = home; above != above.root_path(); above = above.parent_path()) {
    if (above == root) {
      return std::nullopt;
    }
    if (Stat(above / kConfigName)) {
      return above;
    }
  }
  const bool moved = fs::weakly_canonical(CacheEntry(folder, "CMAKE_CACHEFILE_DIR")) != folder;
  return Within(home, root) && !moved ? std::nullopt : std::optional(home);
}

// A project in a folder of a larger repository has no inputs above that folder.
void RequireBelowRoot(const Config& config, const Gate& gate, const Place& place, const NameSet& beyond) {
  if (beyond.empty() || Stat(place.root / ".git")) {
    return;
  }
  const auto is_declared = [&, env = GateEnv(gate, place)](const fs::path& path) {
    return std::ranges::any_of(gate.files, [&](const OutsideFile& file) {
      const fs::path declared = fs::weakly_canonical(place.root / ExpandVariables(file.path, env));
      return declared == path || Within(declared, path);
    });
  };
  const std::string tracked = Git(place.root).Try({"ls-files", "-z", "--", ":/"}).out;
  Strings above;
  for (const std::string_view name : Split(tracked, '\0')) {
    const fs::path path = (place.root / name).lexically_normal();
    if (name.starts_with("../") && beyond.contains(path.native()) && !is_declared(path)) {
      above.emplace_back(name);
    }
  }
  if (above.empty()) {
    return;
  }
  throw Refused(
      fmt::format("{0}: gate '{1}' is built from {2}, and a file outside the folder of {0} is no input; move {0} up",
                  config.name, gate.name, Printable(Some(above, 10))));
}

// The programs by their build folder, each as a path from it.
std::map<fs::path, Strings> ByBuildFolder(const Gate& gate, const fs::path& root,
                                          const std::vector<fs::path>& programs) {
  std::map<fs::path, Strings> by_folder;
  std::string twin;
  for (const fs::path& program : programs) {
    const std::optional<fs::path> folder = BuildFolderOf(program);
    if (!folder) {
      continue;
    }
    const std::optional<fs::path> foreign = ForeignSources(*folder, root);
    if (!foreign) {
      by_folder[*folder].push_back(Within(*folder, program).value_or(program));
    } else if (Contains(ReadIfPresent(*foreign / kConfigName), "[gate." + gate.name + "]") ||
               (Within(root, *folder) && !Stat(*foreign))) {
      twin = fmt::format("{} is built from another checkout, {}; configure a build folder for this one",
                         program.string(), foreign->string());
    }
  }
  if (by_folder.empty() && !twin.empty()) {
    throw NotMeasured(twin);  // Beside programs of our own, it is a reference.
  }
  return by_folder;
}

void RequireAmongInputs(const Config& config, const Gate& gate, const std::set<const Entry*>& sources) {
  const Inputs inputs(config, gate);
  Strings outside;
  for (const Entry* entry : sources) {
    if (!inputs.Has(*entry)) {
      outside.push_back(entry->path);
    }
  }
  if (outside.empty()) {
    return;
  }
  const std::string line = gate.inputs ? fmt::format(":{}", gate.inputs_line) : "";
  throw Refused(fmt::format("{}{}: gate '{}' is built from {}, which {}", config.name, line, gate.name,
                            Printable(Some(outside, 10)),
                            gate.inputs ? "its `inputs` leave out" : "`ignore` or `outputs` leaves out of its inputs"));
}

}  // namespace

void CheckBuildGraph(const Config& config, const Gate& gate, const Snapshot& snapshot, const Place& place,
                     const std::vector<fs::path>& programs) {
  for (const auto& [folder, built] : ByBuildFolder(gate, place.root, programs)) {
    if (FindRunner(gate.rules.runner).uses_build_folder) {
      RequireTestingOn(folder, place.root);
    }
    Tracer tracer(folder, place.root, snapshot, !gate.build.empty() || CommandBuilds(gate, place));
    const std::set<const Entry*> sources = tracer.Trace(built);
    RequireBelowRoot(config, gate, place, tracer.beyond());
    RequireAmongInputs(config, gate, sources);
  }
}

}  // namespace assay
