#include "tools/assay/sandbox/build_data.h"

#include "tools/assay/base/regex.h"
#include "tools/assay/sandbox/programs.h"

namespace assay {
namespace {

class Ninja : public BuildData {
 public:
  Ninja(fs::path folder, const fs::path& program)
      : folder_(std::move(folder)), program_(CacheEntry(folder_, "CMAKE_MAKE_PROGRAM")) {
    if (program_.empty()) {
      program_ = "ninja";
    }
    for (const fs::path& part : program.relative_path()) {  // A multi-config build has a file for each configuration.
      if (const std::string name = "build-" + part.native() + ".ninja"; Stat(folder_ / name)) {
        manifest_ = name;
      }
    }
  }

  Prerequisites Rules(const Strings& files, Strings& dead) override {
    Strings targets = files;
    const std::string log = ReadIfPresent(folder_ / ".ninja_log");
    std::erase_if(targets, [&](const std::string& file) { return !Contains(log, "\t" + file + "\t"); });
    if (targets.empty()) {
      return {};
    }
    const Captured graph = Tool("graph", targets);
    for (const std::string& target : targets) {
      if (Contains(graph.err, "unknown target '" + target + "'")) {
        dead.push_back(target);
      }
    }
    if (graph.code != 0 && dead.empty()) {
      throw NotMeasured("cannot read Ninja's data: " + Printable(Cut(Trim(graph.err), 200)));
    }
    return Graph(graph.out);
  }

  Prerequisites Headers(const std::set<std::string>& objects) override {
    const std::string text =
        Tool("deps", objects.size() > 2000 ? Strings() : Strings(objects.begin(), objects.end())).out;
    Prerequisites headers;
    std::string object;
    for (std::string_view line : Split(text, '\n')) {
      if (!Consume(line, "    ")) {
        object = line.substr(0, line.rfind(": "));
      } else if (objects.contains(object)) {
        headers[object].emplace_back(line);
      }
    }
    return headers;
  }

  Strings ConfiguredFrom() override {
    Strings files;
    for (const auto& rule : Graph(Tool("graph", {manifest_}).out)) {
      files.insert(files.end(), rule.second.begin(), rule.second.end());
    }
    return files;
  }

  // Read through another file, so that the dry run does not stop at making the manifest again.
  std::optional<std::string> Outdated(const Strings& files) override {
    Strings argv = {program_, "-n", "-d", "explain", "-f", "/dev/stdin"};
    argv.insert(argv.end(), files.begin(), files.end());
    const Captured explained = Capture({argv, folder_, CurrentEnv(), "include " + manifest_ + "\n"});
    const std::string text = explained.err + explained.out;
    Regex changed("command line changed for (.+)");
    return changed.Search(text) ? std::optional<std::string>(changed.Group(1)) : std::nullopt;
  }

 private:
  Captured Tool(const std::string& tool, const Strings& targets) const {
    Strings argv = {program_, "-f", manifest_, "-n", "-t", tool};  // With -n it writes nothing.
    argv.insert(argv.end(), targets.begin(), targets.end());
    return Capture({argv, folder_});
  }

  // Graphviz text, the one form that every Ninja prints. Rules are nodes too; order-only edges are dotted.
  static Prerequisites Graph(const std::string& text) {
    Regex node(R"re(^"(\w+)" \[label="(.*)"\]$)re"), edge(R"re(^"(\w+)" -> "(\w+)"(?!.*dotted))re");
    std::map<std::string_view, std::string> names;
    std::vector<std::pair<std::string_view, std::string_view>> edges;
    for (const std::string_view line : Split(text, '\n')) {
      if (node.Search(line)) {
        names[node.Group(1)] = node.Group(2);
      }
      if (edge.Search(line)) {
        edges.emplace_back(edge.Group(1), edge.Group(2));
      }
    }
    const auto name = [&](std::string_view id) { return names.contains(id) ? names.at(id) : "\n" + std::string(id); };
    Prerequisites rules;
    for (const auto& [from, to] : edges) {
      rules[name(to)].push_back(name(from));
    }
    return rules;
  }

  fs::path folder_;
  std::string program_, manifest_ = "build.ninja";
};

class Makefiles : public BuildData {
 public:
  explicit Makefiles(fs::path folder) : folder_(std::move(folder)) {}

  // CMake leaves the files of a removed target in place, but no longer calls them.
  Prerequisites Rules(const Strings& files, Strings& dead) override {
    const std::string top = ReadIfPresent(folder_ / "CMakeFiles/Makefile2");
    Regex called(R"re( -f "?([^"\n]+?/build\.make)"? .*/build"?\n)re");
    std::string text;
    for (std::size_t at = 0; called.Search(top, at); at = called.End()) {
      text += ReadIfPresent(folder_ / called.Group(1));
    }
    Prerequisites rules = Parse(text);
    for (const std::string& file : files) {
      if (!rules.contains(file) && IsElf(folder_ / file) && HadRule(file)) {
        dead.push_back(file);
      }
    }
    return rules;
  }

  Prerequisites Headers(const std::set<std::string>& objects) override {
    Prerequisites headers;
    for (const std::string& object : objects) {
      for (auto& rule : Parse(ReadIfPresent(folder_ / (object + ".d")))) {
        headers[object] = std::move(rule.second);
      }
    }
    return headers;
  }

  Strings ConfiguredFrom() override {
    const std::string text = ReadIfPresent(folder_ / "CMakeFiles/Makefile.cmake");
    Regex listed(R"re(\n  "(.+)")re");
    Strings files;
    const std::string_view depends = std::string_view(text).substr(0, text.find("\n  )"));
    for (std::size_t at = 0; listed.Search(depends, at); at = listed.End()) {
      files.emplace_back(listed.Group(1));
    }
    return files;
  }

 private:
  bool HadRule(const std::string& file) const {
    bool found = false;
    Walk(folder_, [&](const std::string& path, const FileStat& stat) {
      found = found || (path.ends_with("/build.make") && Parse(ReadFile(folder_ / path)).contains(file));
      return !found && stat.folder() && !Stat(folder_ / path / "CMakeCache.txt");
    });
    return found;
  }

  // Rules with one target each, as CMake and compilers write them.
  static Prerequisites Parse(const std::string& text) {
    const std::string joined = ReplaceAll(ReplaceAll(text, "\\\n", " "), "\\ ", "\1");
    Prerequisites rules;
    for (const std::string_view line : Split(joined, '\n')) {
      const std::size_t colon = line.find(": ");
      if (colon == std::string_view::npos || line.starts_with('\t') || line.starts_with('#')) {
        continue;
      }
      const std::string target = ReplaceAll(std::string(Trim(line.substr(0, colon))), "\1", " ");
      for (const std::string_view word : Split(line.substr(colon + 2), ' ')) {
        if (!word.empty()) {
          rules[target].push_back(ReplaceAll(std::string(word), "\1", " "));
        }
      }
    }
    return rules;
  }

  fs::path folder_;
};

}  // namespace

std::string CacheEntry(const fs::path& folder, const std::string& name) {
  const std::string cache = ReadIfPresent(folder / "CMakeCache.txt");
  Regex entry("\n" + name + R"(:\w+=(.+))");
  return entry.Search(cache) ? std::string(entry.Group(1)) : "";
}

std::unique_ptr<BuildData> BuildData::Open(const fs::path& folder, const fs::path& program) {
  if (Stat(folder / "build.ninja")) {
    return std::make_unique<Ninja>(folder, program);
  }
  return std::make_unique<Makefiles>(folder);
}

}  // namespace assay
