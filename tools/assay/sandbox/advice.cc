#include "tools/assay/sandbox/advice.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/sandbox/known_files.h"

namespace assay {
namespace {

struct Lacking {
  std::string path;  // From the root.
  std::string top;   // Its first part that the copy lacks.
};

std::string InPlaceLine(const Gate& gate) { return fmt::format("`in_place = true` to [gate.{}]", gate.name); }

fs::path FirstPartBeyondSources(const Sources& sources, const fs::path& path) {
  fs::path top;
  for (auto part = path.begin(); part != path.end() && (top.empty() || sources.HasFolder(top)); ++part) {
    top /= *part;
  }
  return top;
}

std::optional<Lacking> LackOf(const Failure& failure, const SeenFile& file) {
  const Sources& sources = failure.versions.sources();
  const fs::path& original = failure.workspace.root();
  if (file.existed() || file.written() || !Within(original / kStateFolder, file.path)) {
    return std::nullopt;
  }
  const fs::path path = fs::path(file.path).lexically_relative(sources.root());
  if (!Stat(original / path) || IsOwnPath(path.native()) || IsIncidental(path.native()) || *path.begin() == ".git") {
    return std::nullopt;
  }
  const fs::path top = FirstPartBeyondSources(sources, path);
  const bool is_above = top == ".." && (file.uses & Use::kContent) != 0;
  if (!is_above && (Lstat(sources.root() / top) || sources.snapshot().files.contains(path))) {
    return std::nullopt;
  }
  return Lacking{path, top};
}

// A build tool looks for each of its targets, so what only it missed counts when the log names it.
std::vector<Lacking> AllLacking(const Failure& failure, const std::string& log) {
  std::map<std::string, Lacking> by_path;
  for (const Step& step : failure.observation.steps) {
    for (const auto& used : step.uses) {
      const std::optional<Lacking> lack = LackOf(failure, failure.observation.files[used.first]);
      if (lack && (!IsScheduler(step.role) || Contains(log, BaseName(lack->path)))) {
        by_path.emplace(lack->path, *lack);
      }
    }
  }
  std::vector<Lacking> all;
  std::ranges::transform(by_path, std::back_inserter(all), [](const auto& item) { return item.second; });
  std::ranges::stable_partition(all, [&](const Lacking& lack) { return Contains(log, BaseName(lack.path)); });
  return all;
}

std::string AdviceOnLack(const Failure& failure, const Lacking& lack) {
  if (lack.top == "..") {
    return fmt::format("it looked for {}, which lies outside assay's copy of the tree; add {}", lack.path,
                       InPlaceLine(failure.gate));
  }
  const fs::path top = failure.workspace.root() / lack.top;
  if (Stat(top / "CMakeCache.txt") || Stat(top / "build.ninja")) {
    return fmt::format(
        "assay builds in its own copy of the tree, which lacks your folder {}; have `build` configure it, or add {}",
        lack.top, InPlaceLine(failure.gate));
  }
  Strings shared = failure.workspace.config().mutants.share;
  shared.push_back(lack.top);
  for (std::string& path : shared) {
    path = '"' + ReplaceAll(ReplaceAll(path, "\\", "\\\\"), "\"", "\\\"") + '"';
  }
  return fmt::format(
      "git ignores {}, so assay's copy of the tree lacks it; commit it, or put `share = [{}]` in [mutants]", lack.path,
      Join(shared));
}

std::string AdviceOnCopy(const Failure& failure, const std::string& log) {
  if (const std::vector<Lacking> lacking = AllLacking(failure, log); !lacking.empty()) {
    return AdviceOnLack(failure, lacking.front());
  }
  if (Contains(log, "does not match the source") || Contains(log, "is different than the directory")) {
    return "its build folder belongs to another tree than assay's copy; put it inside the project, or add " +
           InPlaceLine(failure.gate);
  }
  Regex no_history(
      "setuptools[-_]scm was unable|ambiguous argument 'HEAD|No names found|does not have any commits|Needed a single "
      "revision");
  if (no_history.Search(log)) {
    return "assay's copy of the tree has no git history; if the gate needs it, add " + InPlaceLine(failure.gate);
  }
  return "";
}

// What the machine lacks is easily lost in a long log, and on another host the user does not expect it.
std::string AdviceOnMachine(const std::string& log) {
  Regex full("No space left on device|Disk quota exceeded");
  if (full.Search(log)) {
    return fmt::format("its log says: {}", full.Group(0));
  }
  Regex absent(R"((?m)(?|([\w.+/-]+): (?:command )?not found$)"
               R"(|^(?:g?make(?:\[\d+\])?:|assay: cannot run) ([\w.+/-]+): No such file or directory$)"
               R"(|No (CMAKE_\w+_COMPILER) could be found|Failed to find (nvcc)))");
  return absent.Search(log) ? fmt::format("it found no {}; install that, or put it on the PATH", absent.Group(1)) : "";
}

}  // namespace

std::string AdviceOn(const Failure& failure) {
  for (const SeenFile& file : failure.observation.files) {
    if (file.executed && (file.before.mode & S_ISUID) != 0 && geteuid() != 0) {
      return fmt::format("{} cannot gain privileges while it is observed; add `{} = false` to [gate.{}]", file.path,
                         failure.of_build ? "observe_build" : "observe", failure.gate.name);
    }
  }
  const bool is_copy = failure.versions.place().is_copy;
  constexpr int kNoSuchProgram = 127;
  const bool may_be_the_machine = failure.of_build || failure.exit_code == kNoSuchProgram;
  const std::string log = is_copy || may_be_the_machine ? ReadStart(failure.log, kMiB) : "";
  const std::string advice = is_copy ? AdviceOnCopy(failure, log) : "";
  return advice.empty() && may_be_the_machine ? AdviceOnMachine(log) : advice;
}

std::string UnbuiltProgram(const Failure& failure) {
  for (const Lacking& lack : AllLacking(failure, "")) {
    if (failure.gate.build.empty() && IsCompiledFile(failure.workspace.root() / lack.path)) {
      return lack.path;
    }
  }
  return "";
}

std::string WhyNotVouchedFor(const Gate& gate, const std::string& product) {
  if (!gate.build.empty()) {
    return fmt::format(
        "the gate uses {}, which belongs to the original tree and not to assay's copy; make its paths relative to the "
        "project's root, or add {}",
        product, InPlaceLine(gate));
  }
  return fmt::format(
      "the gate uses {}, which assay did not build and which may be stale; add `build = \"...\"` to [gate.{}] with the "
      "command that makes it, or `in_place = true` to trust it",
      product, gate.name);
}

void RequireMovableBuild(const Gate& gate) {
  const Strings words = gate.build.Words({});
  const bool is_editable =
      Has(words, "develop") || (Has(words, "install") && (Has(words, "-e") || Has(words, "--editable")));
  const bool is_python = std::ranges::any_of(words, [](const std::string& word) {
    return BaseName(word).starts_with("pip") || word == "setup.py" || word == "maturin";
  });
  if (is_editable && is_python && !Has(words, "venv")) {
    throw NotMeasured(
        "an editable install in assay's copy of the tree would point your Python environment there; add " +
        InPlaceLine(gate));
  }
}

}  // namespace assay
