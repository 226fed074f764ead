#include "tools/assay/sandbox/command_words.h"

#include <algorithm>

#include "tools/assay/runners/runner.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/toolchain/toolchain.h"

namespace assay {

bool CommandBuilds(const Gate& gate) {
  const auto is_tool = [](const std::string& word) {
    return Has({"make", "ninja", "cmake", "meson", "cargo", "bazel"}, BaseName(word)) || IsCompiler(BaseName(word));
  };
  return FindRunner(gate.rules.runner).builds || std::ranges::any_of(gate.command.Words({}), is_tool);
}

bool CommandBuildsUnaided(const Gate& gate) {
  const auto builds_ahead = FindRunner(gate.rules.runner).builds_ahead;
  return CommandBuilds(gate) && !(builds_ahead != nullptr && builds_ahead(gate.build));
}

Observation ObservationOfWords(const Gate& gate, const Place& place, std::string gap) {
  Observation observation{.gap = std::move(gap)};
  const Env env = GateEnv(gate, place);
  NameSet named;
  for (const std::string& word : gate.command.Words(env)) {
    const std::optional<fs::path> program = FindProgram(word, env, place.root);
    if (program && named.insert(fs::canonical(*program)).second) {
      const std::string path = fs::canonical(*program);
      observation.files.push_back({path, Lstat(path).value_or(FileStat()), Use::kExecuted, true});
    }
  }
  return observation;
}

}  // namespace assay
