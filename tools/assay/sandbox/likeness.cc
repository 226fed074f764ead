#include "tools/assay/sandbox/likeness.h"

#include <algorithm>

#include "tools/assay/base/command.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/variables.h"

namespace assay {
namespace {

// The options and assignments in a command. Its other words are taken for targets.
Strings SettingsOf(const KnownBuild& build) {
  Strings words = Command{build.command}.Words({});
  std::erase_if(words, [](const std::string& word) {
    const bool names_targets = word == "-t" || word.starts_with("--target") || word.starts_with("-j");
    return names_targets || (!word.starts_with('-') && !Contains(word, "="));
  });
  return words;
}

bool IsCompiledCode(const fs::path& path) { return IsCompiledSource(path) && path.filename() != "build.rs"; }

bool HasOtherBytes(const SeenFile& file, const Product& product) {
  const std::optional<FileStat> now = Lstat(file.path);
  if (!file.written() || now == file.before) {
    return false;
  }
  const bool was_hashed = product.version != product.stat;
  return !now || !now->regular() || !was_hashed || Hasher().AddFile(file.path).Hex() != product.version;
}

}  // namespace

bool ConfiguresAsAsked(const Step& step) {
  return step.role == Role::kConfigure && !Contains(step.arguments, "--check-build-system") &&
         !Contains(step.arguments, "--regenerate-during-build");
}

bool BuildComparison::IsNamedInBuildFiles(const std::string& variable) {
  const auto [named, is_new] = named_.try_emplace(variable, false);
  for (std::uint32_t id = 0; is_new && !named->second && id < graph_.dependencies(); ++id) {
    const Dependency& read = graph_.dependency(id);
    if (read.kind == Dependency::Kind::kContent && sources_.Has(read.path) && !IsCompiledCode(read.path)) {
      named->second = Mentions(ReadStart(sources_.Absolute(read.path), kMiB), variable);
    }
  }
  return named->second;
}

bool BuildComparison::VariablesDiffer(const KnownBuild& a, const KnownBuild& b) {
  return std::ranges::any_of(DifferingVariables(a.variables, b.variables), [&](const std::string& name) {
    return SteersBuildTools(name) || Mentions(a.command, name) || Mentions(b.command, name) ||
           IsNamedInBuildFiles(name);
  });
}

bool BuildComparison::Clashes(const KnownBuild& ours, const Observation& observation, const SeenFile& file,
                              const Product& product) {
  const KnownStep& maker = *product.step;
  const KnownBuild& theirs = graph_.builds.at(maker.build);
  if (!variables_differ_.contains(&theirs)) {
    variables_differ_[&theirs] = VariablesDiffer(ours, theirs);
  }
  const bool same_variables = !variables_differ_.at(&theirs);
  if (same_variables && ours.command == theirs.command) {
    return false;
  }
  const auto differ_in_targets_only = [&] { return same_variables && SettingsOf(ours) == SettingsOf(theirs); };
  if (maker.role == Role::kRecipe && maker.parent->tracks_commands()) {
    return HasOtherBytes(file, product) && !differ_in_targets_only();
  }
  if (maker.role != Role::kConfigure) {
    const bool relied_on_it = (file.uses & (Use::kContent | Use::kSized)) != 0;
    return (relied_on_it && !file.written()) || HasOtherBytes(file, product);
  }
  if (BaseName(file.path) != "CMakeCache.txt" && BaseName(file.path) != "build.ninja") {
    return false;
  }
  if (std::ranges::none_of(observation.steps, ConfiguresAsAsked)) {
    return !differ_in_targets_only();
  }
  return !same_variables ||
         std::ranges::find(observation.steps, maker.arguments, &Step::arguments) == observation.steps.end();
}

Strings BuildComparison::Clashes(const std::string& build, const Observation& observation, const NameSet& doubted) {
  Strings clashes;
  for (const SeenFile& file : observation.files) {
    const std::string path = sources_.Shorten(file.path);
    const Product* product = file.uses == 0 || IsOutside(path) || path.ends_with(".log") ? nullptr : graph_.Find(path);
    const bool is_anothers =
        product != nullptr && product->step->build != build && graph_.builds.contains(product->step->build);
    if (is_anothers && !doubted.contains(path) && Clashes(graph_.builds.at(build), observation, file, *product)) {
      clashes.push_back(path);
    }
  }
  return clashes;
}

}  // namespace assay
