#include "tools/assay/run/build_graph.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/regex.h"
#include "tools/assay/run/programs.h"

namespace assay {
namespace {

[[noreturn]] void ThrowLeftOver(const fs::path& program, const fs::path& root) {
  const std::string name = Within(root, program).value_or(program);
  throw NotMeasured(
      fmt::format("the build no longer makes {}; remove it (rm {}) and correct the gate", name, ShellQuote(name)));
}

class Ninja {
 public:
  Ninja(fs::path folder, fs::path root) : folder_(std::move(folder)), root_(std::move(root)) {}

  // The files that the programs were compiled or configured from.
  std::set<std::string> Check(const std::vector<fs::path>& programs) {
    Strings targets;
    const std::string log = ReadIfPresent(folder_ / ".ninja_log");
    for (const fs::path& program : programs) {
      const std::string target = Within(folder_, program).value();
      if (Contains(log, "\t" + target + "\t")) targets.push_back(target);
    }
    if (targets.empty()) return {};
    const Captured graph = Tool("graph", targets);
    for (const std::string& target : targets) {
      if (Contains(graph.err, "unknown target '" + target + "'")) ThrowLeftOver(folder_ / target, root_);
    }
    if (graph.code != 0) throw NotMeasured("cannot read Ninja's data: " + Printable(Cut(Trim(graph.err), 200)));
    ReadGraph(graph.out);
    for (const std::string& target : targets) Visit(target, target);
    CheckObjects();
    ReadGraph(Tool("graph", {"build.ninja"}).out);
    Visit("build.ninja", "");
    return files_;
  }

 private:
  Captured Tool(const std::string& tool, const Strings& targets) const {
    const std::string cache = ReadIfPresent(folder_ / "CMakeCache.txt");
    Regex named(R"(\nCMAKE_MAKE_PROGRAM:\w+=(.+))");
    Strings argv = {named.Search(cache) ? std::string(named.Group(1)) : "ninja", "-n", "-t",
                    tool};  // -n: write nothing.
    argv.insert(argv.end(), targets.begin(), targets.end());
    return Capture({argv, folder_});
  }

  // Graphviz text, the one form that every Ninja prints. Rules are nodes too; order-only edges are dotted.
  void ReadGraph(const std::string& text) {
    Regex node(R"re(^"(\w+)" \[label="(.*)"\]$)re"), edge(R"re(^"(\w+)" -> "(\w+)"(?!.*dotted))re");
    std::map<std::string_view, std::string> names;
    std::vector<std::pair<std::string_view, std::string_view>> edges;
    for (const std::string_view line : Split(text, '\n')) {
      if (node.Search(line)) names[node.Group(1)] = node.Group(2);
      if (edge.Search(line)) edges.emplace_back(edge.Group(1), edge.Group(2));
    }
    const auto name = [&](std::string_view id) { return names.contains(id) ? names.at(id) : "\n" + std::string(id); };
    inputs_.clear();
    seen_.clear();
    for (const auto& [from, to] : edges) inputs_[name(to)].push_back(name(from));
  }

  void Visit(const std::string& node, std::string product) {
    if (!seen_.emplace(node, product).second) return;
    if (node.ends_with(".so") || Contains(node, ".so.")) product = node;
    files_.insert(Resolve(node));
    if (!inputs_.contains(node)) return;
    if (node.ends_with(".o") && !product.empty()) {
      objects_.insert(node);
      RequireNewer(product, Resolve(node));
      for (const std::string& source : inputs_.at(node)) RequireNewer(node, Resolve(source));
    }
    for (const std::string& input : inputs_.at(node)) Visit(input, product);
  }

  void CheckObjects() {
    if (objects_.empty()) return;
    const std::string text =
        Tool("deps", objects_.size() > 2000 ? Strings() : Strings(objects_.begin(), objects_.end())).out;
    std::string object;
    for (std::string_view line : Split(text, '\n')) {
      if (!Consume(line, "    ")) {
        object = line.substr(0, line.rfind(": "));
      } else if (objects_.contains(object)) {
        files_.insert(Resolve(line));
        RequireNewer(object, Resolve(line));
      }
    }
  }

  const std::string& Resolve(std::string_view path) {
    const auto [entry, fresh] = resolved_.try_emplace(std::string(path));
    if (!fresh) return entry->second;
    const fs::path full = folder_ / path;
    std::string& folder = real_folders_[full.parent_path()];
    std::error_code ignored;
    if (folder.empty()) folder = fs::weakly_canonical(full.parent_path(), ignored);
    return entry->second = folder + "/" + full.filename().native();
  }

  void RequireNewer(const std::string& made, const std::string& source) {
    const std::optional<std::string> path = Within(root_, source);
    if (!path) return;
    const std::optional<FileStat> from = Stat(source), to = Stat(folder_ / made);
    if (!from || !to || from->mtime_ns <= to->mtime_ns) return;
    throw NotMeasured(fmt::format("{} is older than {}; give the gate a `build` that makes it", made, *path));
  }

  fs::path folder_, root_;
  std::map<std::string, Strings> inputs_;
  std::map<std::string, std::string> resolved_, real_folders_;
  std::set<std::pair<std::string, std::string>> seen_;
  std::set<std::string> objects_, files_;
};

// CMake leaves the Makefiles of a removed target in place, but lists the live ones.
void CheckMakefiles(const fs::path& folder, const fs::path& root, const std::vector<fs::path>& programs) {
  std::string rules;
  const std::string live = ReadIfPresent(folder / "CMakeFiles/TargetDirectories.txt");
  for (const std::string_view target : Split(live, '\n')) rules += ReadIfPresent(fs::path(target) / "build.make");
  for (const fs::path& program : programs) {
    const std::string name = ReplaceAll(program.filename(), " ", "\\ ");
    const bool made = Contains(rules, name + ": ") || Contains(rules, "/" + name + "\n");
    if (!rules.empty() && !made && IsElf(program)) ThrowLeftOver(program, root);
  }
}

}  // namespace

void CheckBuildGraph(const Config& config, const Gate& gate, const Snapshot& snapshot, const fs::path& root,
                     const std::vector<fs::path>& programs) {
  std::map<fs::path, std::vector<fs::path>> by_folder;
  for (const fs::path& program : programs) {
    if (const std::optional<fs::path> folder = BuildFolderOf(program)) by_folder[*folder].push_back(program);
  }
  for (const auto& [folder, built] : by_folder) {
    if (!Stat(folder / "build.ninja")) {
      CheckMakefiles(folder, root, built);
      continue;
    }
    const Inputs inputs(config, gate);
    std::set<std::string> outside;
    for (const std::string& file : Ninja(folder, root).Check(built)) {
      const std::optional<std::string> path = Within(root, file);
      const Entry* entry = path ? snapshot.Holder(*path) : nullptr;
      if (entry != nullptr && !inputs.Has(*entry)) outside.insert(entry->path);
    }
    if (outside.empty()) continue;
    throw Refused(
        fmt::format("{}{}: gate '{}' is built from {}, which {}", config.name,
                    gate.inputs ? fmt::format(":{}", gate.inputs_line) : "", gate.name,
                    Printable(Some({outside.begin(), outside.end()}, 10)),
                    gate.inputs ? "its `inputs` leave out" : "`ignore` or `outputs` leaves out of its inputs"));
  }
}

}  // namespace assay
