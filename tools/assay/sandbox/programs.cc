#include "tools/assay/sandbox/programs.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/sandbox/build_data.h"
#include "tools/assay/tree/hash_cache.h"

namespace assay {

namespace {

bool IsShellScript(const fs::path& file) {
  const std::optional<FileStat> stat = Stat(file);
  if (!stat || !stat->regular() || stat->size > 64 * 1024) {
    return false;
  }
  const std::string start = ReadStart(file, 40);
  return file.extension() == ".sh" || (start.starts_with("#!") && (Contains(start, "sh\n") || Contains(start, "sh ")));
}

// For a program that CMake puts outside its build folder. Of several that make it, the one that was configured last.
std::optional<fs::path> FolderThatMakes(const fs::path& root, const fs::path& program) {
  std::map<std::int64_t, fs::path> makers;
  for (const char* pattern : {"*/CMakeCache.txt", "*/*/CMakeCache.txt"}) {
    for (const fs::path cache : Expand(root, pattern)) {
      Strings dead;
      const fs::path folder = cache.parent_path();
      if (BuildData::Open(folder, program)->Rules({program}, dead).contains(program) || !dead.empty()) {
        makers[Stat(cache).value_or(FileStat()).mtime_ns] = folder;
      }
    }
  }
  return makers.empty() ? std::nullopt : std::optional(makers.rbegin()->second);
}

// Without the arms of a `case` that none of the command's words selects.
std::string Reachable(const std::string& script, const Strings& words) {
  Regex arm(R"((?s)(?:\bin|;;)\s+\K([\w|.-]+)\).*?(?=;;))");
  std::string kept;
  std::size_t copied = 0;
  for (std::size_t at = 0; arm.Search(script, at); at = arm.End()) {
    if (std::ranges::any_of(Split(arm.Group(1), '|'), [&](std::string_view label) { return Has(words, label); })) {
      continue;
    }
    kept += script.substr(copied, arm.End() - arm.Group(0).size() - copied);
    copied = arm.End();
  }
  return kept + script.substr(copied);
}

// With the words of the project's shell scripts among them, and patterns expanded.
Strings AllWords(const Gate& gate, const Place& place, const Env& env, const Strings& started) {
  Strings words = gate.command.Words(env);
  words.insert(words.end(), started.begin(), started.end());
  for (const std::string& word : std::set<std::string>(words.begin(), words.end())) {
    const fs::path file = (place.root / word).lexically_normal();
    if (!Within(place.root, file) || !IsShellScript(file)) {
      continue;
    }
    Command script;
    std::string text = ReadFile(file);
    if (Regex(R"(\bcase "?\$\{?1\b)").Search(text)) {
      text = Reachable(text, words);
    }
    for (const std::string_view line : Split(text, '\n')) {
      if (!Trim(line).starts_with('#')) {
        script.script.append(line).append("\n");
      }
    }
    std::ranges::copy(script.Words(env), std::back_inserter(words));
  }
  for (std::size_t i = 0, count = words.size(); i + 1 < count; ++i) {
    if (words[i] != "cd") {
      continue;
    }
    for (std::size_t later = i + 2; later < count; ++later) {
      words.push_back((fs::path(words[i + 1]) / words[later]).native());
    }
  }
  for (const std::string& word : Strings(words)) {
    const bool pattern =
        word.find_first_of("*?[") != std::string::npos && Contains(word, "/") && !word.starts_with('/');
    if (pattern) {
      std::ranges::copy(Expand(place.root, word), std::back_inserter(words));
    }
  }
  return words;
}

}  // namespace

std::vector<fs::path> NamedPrograms(const Gate& gate, const Place& place, const Strings& started) {
  const Env env = GateEnv(gate, place);
  const Strings words = AllWords(gate, place, env, started);
  std::vector<fs::path> programs;
  for (const std::string& word : words) {
    const std::optional<fs::path> found = FindProgram(word, env, place.root);
    if (!found) {
      continue;
    }
    const fs::path program = fs::canonical(*found);
    if (std::ranges::find(programs, program) == programs.end()) {
      programs.push_back(program);
    }
  }
  return programs;
}

std::optional<fs::path> BuildFolderOf(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder != folder.root_path(); folder = folder.parent_path()) {
    if (Stat(folder / "build.ninja") || Stat(folder / "CMakeCache.txt")) {
      return folder;
    }
    if (Stat(folder / kConfigName)) {
      return IsElf(file) ? FolderThatMakes(folder, file) : std::nullopt;
    }
  }
  return std::nullopt;
}

std::vector<fs::path> BuiltPrograms(const Gate& gate, const Place& place, const Snapshot& snapshot,
                                    const Strings& started) {
  std::vector<fs::path> programs = NamedPrograms(gate, place, started);
  std::erase_if(programs, [&](const fs::path& program) {
    const std::optional<std::string> path = Within(place.root, program);
    if (!path) {
      return !BuildFolderOf(program);
    }
    return snapshot.files.contains(*path) || Stat(program.parent_path().parent_path() / "pyvenv.cfg");
  });
  return programs;
}

Strings HashPrograms(const std::vector<fs::path>& programs, const fs::path& root, const fs::path& state) {
  Strings hashed;
  for (const fs::path& program : programs) {
    hashed.push_back(CachedSha256(state, program) + " " + Within(root, program).value_or(program));
  }
  return hashed;
}

bool CommandBuilds(const Gate& gate, const Place& place) {
  static const Strings kTools = {"make", "ninja", "cmake", "meson", "cargo", "bazel",  "nvcc",
                                 "g++",  "gcc",   "c++",   "cc",    "clang", "clang++"};
  return FindRunner(gate.rules.runner).builds ||
         std::ranges::any_of(AllWords(gate, place, {}, {}),
                             [](const std::string& word) { return Has(kTools, fs::path(word).filename().native()); });
}

bool CommandBuildsUnaided(const Gate& gate, const Place& place) {
  const auto builds_ahead = FindRunner(gate.rules.runner).builds_ahead;
  return CommandBuilds(gate, place) && !(builds_ahead != nullptr && builds_ahead(gate.build));
}

bool IsCompiled(const Gate& gate, const Place& place) {
  return !gate.build.empty() || FindRunner(gate.rules.runner).uses_build_folder || CommandBuilds(gate, place);
}

std::vector<fs::path> OutsideBuildFolders(const Gates& gates, const Place& place) {
  NameSet words;
  std::set<fs::path> folders;
  for (const Gate* gate : gates) {
    const Env env = GateEnv(*gate, place);
    std::ranges::copy(gate->build.Words(env), std::inserter(words, words.end()));
    std::ranges::copy(gate->command.Words(env), std::inserter(words, words.end()));
    if (const std::string target = Lookup(env, "CARGO_TARGET_DIR"); target.starts_with('/')) {
      folders.emplace(target);
    }
  }
  for (const std::string& word : words) {
    std::error_code absent;
    const fs::path path = fs::canonical(place.root / word, absent);
    if (absent || Within(place.root, path)) {
      continue;
    }
    if (const std::optional<fs::path> folder = BuildFolderOf(path / "")) {
      folders.insert(*folder);
    }
  }
  return {folders.begin(), folders.end()};
}

bool IsElf(const fs::path& file) { return ReadStart(file, 4) == "\177ELF"; }

}  // namespace assay
