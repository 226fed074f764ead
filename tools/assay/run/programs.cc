#include "tools/assay/run/programs.h"

#include <algorithm>

#include "tools/assay/tree/hash_cache.h"

namespace assay {

std::vector<fs::path> NamedPrograms(const Gate& gate, const Place& place, const Strings& started) {
  const Env env = GateEnv(gate, place);
  Strings words = gate.command.Words(env);
  for (std::size_t i = 0, count = words.size(); i + 1 < count; ++i) {
    if (words[i] != "cd") continue;
    for (std::size_t later = i + 2; later < count; ++later) words.push_back(fs::path(words[i + 1]) / words[later]);
  }
  words.insert(words.end(), started.begin(), started.end());
  std::vector<fs::path> programs;
  for (const std::string& word : words) {
    const std::optional<fs::path> found = FindProgram(word, env, place.root);
    if (!found || !fs::is_regular_file(*found)) continue;
    const fs::path program = fs::canonical(*found);
    if (std::ranges::find(programs, program) == programs.end()) programs.push_back(program);
  }
  return programs;
}

std::optional<fs::path> BuildFolderOf(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder != folder.root_path(); folder = folder.parent_path()) {
    if (Stat(folder / "build.ninja") || Stat(folder / "CMakeCache.txt")) return folder;
    if (Stat(folder / kConfigName)) break;
  }
  return std::nullopt;
}

std::vector<fs::path> BuiltPrograms(const Gate& gate, const Place& place, const Snapshot& snapshot,
                                    const Strings& started) {
  std::vector<fs::path> programs = NamedPrograms(gate, place, started);
  std::erase_if(programs, [&](const fs::path& program) {
    const std::optional<std::string> path = Within(place.root, program);
    if (!path) return !BuildFolderOf(program);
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

bool CommandBuilds(const Gate& gate) {
  static const Strings kTools = {"make", "ninja", "cmake", "meson", "cargo", "bazel",  "nvcc",
                                 "g++",  "gcc",   "c++",   "cc",    "clang", "clang++"};
  return FindRunner(gate.rules.runner).builds ||
         std::ranges::any_of(gate.command.Words({}),
                             [](const std::string& word) { return Has(kTools, fs::path(word).filename().native()); });
}

bool IsElf(const fs::path& file) { return ReadStart(file, 4) == "\177ELF"; }

}  // namespace assay
