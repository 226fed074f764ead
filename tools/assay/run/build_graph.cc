#include "tools/assay/run/build_graph.h"

#include "tools/assay/run/build_data.h"
#include "tools/assay/run/programs.h"

namespace assay {
namespace {

class Tracer {
 public:
  Tracer(fs::path folder, const fs::path& root, const Snapshot& snapshot)
      : folder_(std::move(folder)), root_(root), snapshot_(snapshot) {}

  // The entries of the tree that the programs were compiled or configured from.
  std::set<const Entry*> Trace(const Strings& programs) {
    const std::unique_ptr<BuildData> data = BuildData::Open(folder_);
    Strings dead;
    rules_ = data->Rules(programs, dead);
    if (!dead.empty()) {
      const std::string name = Shown(dead.front());
      throw NotMeasured(
          fmt::format("the build no longer makes {}; remove it (rm {}) and correct the gate", name, ShellQuote(name)));
    }
    if (rules_.empty()) return {};
    for (const std::string& program : programs) Visit(program, program);
    for (const auto& [object, headers] : objects_.empty() ? Prerequisites() : data->Headers(objects_)) {
      for (const std::string& header : headers) {
        Note(header);
        RequireNewer(object, header);
      }
    }
    for (const std::string& file : data->ConfiguredFrom()) {
      if (Note(file)) RequireNewer("CMakeFiles/cmake.check_cache", file);  // CMake writes it whenever it configures.
    }
    return sources_;
  }

 private:
  void Visit(const std::string& node, std::string product) {
    if (!seen_.emplace(node, product).second) return;
    if (node.ends_with(".so") || Contains(node, ".so.")) product = node;
    Note(node);
    if (!rules_.contains(node)) return;
    if (node.ends_with(".o")) {
      objects_.insert(node);
      RequireNewer(product, node);
      for (const std::string& source : rules_.at(node)) RequireNewer(node, source);
    }
    for (const std::string& input : rules_.at(node)) Visit(input, product);
  }

  // The path from the root, if it lies inside.
  const std::optional<std::string>& InRoot(const std::string& path) {
    const auto [entry, fresh] = resolved_.try_emplace(path);
    if (!fresh) return entry->second;
    const fs::path full = folder_ / path;
    std::string& folder = real_folders_[full.parent_path()];
    std::error_code ignored;
    if (folder.empty()) folder = fs::weakly_canonical(full.parent_path(), ignored);
    return entry->second = Within(root_, folder + "/" + full.filename().native());
  }

  std::string Shown(const std::string& path) { return InRoot(path).value_or(folder_ / path); }

  bool Note(const std::string& path) {
    const Entry* entry =
        InRoot(path) && snapshot_.files.contains(*InRoot(path)) ? snapshot_.Holder(*InRoot(path)) : nullptr;
    if (entry != nullptr) sources_.insert(entry);
    return entry != nullptr;
  }

  void RequireNewer(const std::string& made, const std::string& source) {
    if (!InRoot(source) && !source.ends_with(".o")) return;
    const std::optional<FileStat> from = Stat(folder_ / source), to = Stat(folder_ / made);
    if (!from || !to || from->mtime_ns <= to->mtime_ns) return;
    const bool future = from->mtime_ns > from->ctime_ns;
    throw NotMeasured(
        fmt::format("{} is older than {}; {}", Shown(made), Shown(source),
                    future ? "that is dated in the future, so touch it" : "give the gate a `build` that makes it"));
  }

  const fs::path folder_;
  const fs::path& root_;
  const Snapshot& snapshot_;
  Prerequisites rules_;
  std::map<std::string, std::optional<std::string>> resolved_;
  std::map<std::string, std::string> real_folders_;
  std::set<std::pair<std::string, std::string>> seen_;
  std::set<std::string> objects_;
  std::set<const Entry*> sources_;
};

// CMake does not remove CTest's list when testing is turned off.
void RequireTestingOn(const fs::path& folder, const fs::path& root) {
  if (!Stat(folder / "CMakeCache.txt") || !Stat(folder / "CTestTestfile.cmake")) return;
  const std::string rules = ReadIfPresent(folder / (Stat(folder / "build.ninja") ? "build.ninja" : "Makefile"));
  if (rules.empty() || Contains(rules, "Running tests...")) return;
  throw NotMeasured(fmt::format("CMake no longer enables testing, and CTest ran an old list; remove the folder {}",
                                Within(root, folder).value_or(folder)));
}

}  // namespace

void CheckBuildGraph(const Config& config, const Gate& gate, const Snapshot& snapshot, const fs::path& root,
                     const std::vector<fs::path>& programs) {
  std::map<fs::path, Strings> by_folder;
  for (const fs::path& program : programs) {
    if (const std::optional<fs::path> folder = BuildFolderOf(program))
      by_folder[*folder].push_back(Within(*folder, program).value());
  }
  for (const auto& [folder, built] : by_folder) {
    if (gate.rules.runner == "ctest") RequireTestingOn(folder, root);
    const Inputs inputs(config, gate);
    Strings outside;
    for (const Entry* entry : Tracer(folder, root, snapshot).Trace(built)) {
      if (!inputs.Has(*entry)) outside.push_back(entry->path);
    }
    if (outside.empty()) continue;
    throw Refused(
        fmt::format("{}{}: gate '{}' is built from {}, which {}", config.name,
                    gate.inputs ? fmt::format(":{}", gate.inputs_line) : "", gate.name, Printable(Some(outside, 10)),
                    gate.inputs ? "its `inputs` leave out" : "`ignore` or `outputs` leaves out of its inputs"));
  }
}

}  // namespace assay
