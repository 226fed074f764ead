#include "tools/assay/sandbox/learn.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/rule_targets.h"
#include "tools/assay/sandbox/staleness.h"
#include "tools/assay/toolchain/toolchain.h"

namespace assay {
namespace {

using Kind = Dependency::Kind;
using Ids = std::vector<std::uint32_t>;

void SortUnique(Ids& ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
}

void AddAll(const Ids& from, Ids& to) {
  Ids both;
  std::ranges::set_union(from, to, std::back_inserter(both));
  to = std::move(both);
}

class Learner {
 public:
  Learner(const Lesson& lesson, const Versions& versions, StepGraph& graph)
      : lesson_(lesson), seen_(lesson.observation), versions_(versions), sources_(versions.sources()), graph_(graph) {}

  Learned Learn() {
    ListFiles();
    ListSteps();
    for (std::size_t i = 0; i < files_.size(); ++i) {
      NoteWrite(files_[i], seen_.files[i]);
    }
    reconfigured_ = HasReconfigured();
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      Confirm(i);
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      CollectNeeds(i);
    }
    learned_.root = steps_.front().known;
    AddAll({graph_.Intern({Kind::kBuild, lesson_.build})}, learned_.root->needs);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      TakeOverHandedNeeds(i);
    }
    for (std::size_t i = steps_.size() - 1; i > 0; --i) {
      HandNeedsUp(i);
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      SetPassedOn(i);
    }
    return std::move(learned_);
  }

 private:
  struct File {
    std::string path;
    bool counts = false;
    bool is_source = false;
    FileStat now;
    bool changed = false;
    bool is_target = false;  // A scheduler looked at it.
    std::vector<std::size_t> writers;
    std::array<std::optional<std::uint32_t>, static_cast<int>(Kind::kBuild)> ids;  // Of its dependencies, by kind.
  };
  struct Taught {
    StepPointer known;
    bool compiles = false;
    bool wrote = false;
    bool made_something = false;  // It, or a step below it.
    bool has_later_maker = false;
    StepPointer stands_for;  // For cargo's build script: the step that compiled it.
  };

  void ListFiles() {
    for (const SeenFile& seen : seen_.files) {
      File& file = files_.emplace_back(File{sources_.Shorten(seen.path)});
      file.counts = !versions_.PassesOver(file.path) && !(IsOutside(file.path) && IsInCompilerCache(file.path));
      file.is_source = !IsOutside(file.path) && sources_.Has(file.path);
      file.now = seen.written() ? Lstat(seen.path).value_or(FileStat()) : seen.before;
      file.changed = seen.written() && (file.now != seen.before || !seen.existed());
    }
  }

  void ListSteps() {
    for (const Step& step : seen_.steps) {
      const StepPointer parent = step.parent < 0 ? nullptr : steps_[step.parent].known;
      Taught taught{std::make_shared<KnownStep>(KnownStep{step.role, parent, lesson_.build, step.arguments})};
      for (const auto& [index, uses] : step.uses) {
        NoteUse(files_[index], uses, taught);
      }
      steps_.push_back(taught);
    }
  }

  void NoteUse(File& file, unsigned uses, Taught& step) const {
    Role& role = step.known->role;
    if (role == Role::kMake && (uses & Use::kRead) != 0 && file.path.ends_with(".dir/build.make")) {
      role = Role::kNinja;  // The Makefiles that CMake writes track commands too.
    }
    file.is_target = file.is_target || IsScheduler(role);
    if ((uses & Use::kExecuted) != 0) {
      const std::string_view name = BaseName(file.path);
      step.compiles = step.compiles || IsCompiler(name) || name == "build-script-build";
    }
    if ((uses & Use::kWritten) != 0 && file.counts && file.changed) {
      step.wrote = true;
      file.writers.push_back(steps_.size());
    }
  }

  bool IsProduct(const File& file, const Taught& writer) const {
    if (file.now.mode == 0 || file.now.folder() || IsScheduler(writer.known->role)) {
      return false;
    }
    if (!lesson_.is_run || (IsOutside(file.path) && versions_.IsOurs(file.path))) {
      return true;
    }
    const Role role = writer.known->role;
    return role == Role::kConfigure || (role == Role::kRecipe && (writer.compiles || file.is_target));
  }

  // What scripts and CMake write is often written again with the same bytes.
  std::string VersionOfProduct(const File& file, const KnownStep& step) const {
    constexpr std::int64_t kMostBytes = 16 * kMiB;
    const bool is_hashed = step.role != Role::kRecipe && file.now.regular() && file.now.size <= kMostBytes &&
                           !Contains(file.path, "site-packages/");
    return is_hashed ? Sha256(ReadStart(sources_.Absolute(file.path), file.now.size)) : file.now.Text();
  }

  void NoteMaker(std::size_t step) {
    for (int i = static_cast<int>(step); i >= 0 && !steps_[i].made_something; i = seen_.steps[i].parent) {
      steps_[i].made_something = true;
    }
  }

  void NoteWrite(const File& file, const SeenFile& seen) {
    if (!file.changed || !file.counts || file.is_source) {
      return;
    }
    const Taught& writer = steps_[seen.writer];
    const bool is_product = IsProduct(file, writer);
    const bool by_tool = IsScheduler(writer.known->role);
    if (lesson_.is_run && !is_product && !by_tool) {
      return;  // If it was a product, it now counts as tampered with.
    }
    if (auto old = graph_.products.extract(file.path)) {
      learned_.overwritten.insert(std::move(old));
    }
    if (by_tool) {
      learned_.kept_by_tools.push_back(file.path);
    }
    if (is_product) {
      graph_.products[file.path] = {writer.known, file.now.Text(), VersionOfProduct(file, *writer.known)};
      graph_.discarded.erase(file.path);
      learned_.made.push_back(file.path);
      const KnownStep& step = *writer.known;
      const bool is_tracked = step.role == Role::kRecipe && step.parent->tracks_commands();
      if (step.role != Role::kConfigure && !is_tracked && !writer.compiles) {
        learned_.unchecked.push_back(file.path);
      }
      NoteMaker(seen.writer);
    }
  }

  RuleTargets TargetsOf(const Step& step) const {
    RuleTargets targets;
    for (const auto& [index, uses] : step.uses) {
      const File& file = files_[index];
      if ((uses & Use::kRead) != 0 && file.counts && file.now.regular() && !IsDependencyList(file.path) &&
          !IsLibrary(file.path) && !file.path.starts_with("/usr/")) {
        targets.AddRulesIn(ReadStart(sources_.Absolute(file.path), file.now.size));
      }
    }
    return targets;
  }

  // Any run of CMake may write other build files, even from the same sources. That puts in doubt what was
  // current when the build started.
  bool HasReconfigured() const {
    return std::ranges::any_of(steps_,
                               [](const Taught& step) { return step.known->role == Role::kConfigure && step.wrote; });
  }

  // CMake confirms a file by comparing it with what it would write. What was not in doubt keeps its maker, since a run
  // that finds a cache skips checks that the first one made.
  void ConfirmConfigured(std::size_t index) {
    for (const auto& [place, uses] : seen_.steps[index].uses) {
      const File& file = files_[place];
      const bool was_compared = !file.changed && (uses & Use::kRead) != 0 && lesson_.doubted.contains(file.path);
      const Product* product = was_compared ? graph_.Find(file.path) : nullptr;
      if (product != nullptr && product->step->role == Role::kConfigure) {
        graph_.products.at(file.path).step = steps_[index].known;
        NoteMaker(index);
      }
    }
  }

  // Null unless the file is the unchanged product of a tracked recipe that may be in doubt.
  KnownStep* RecipeToConfirm(const File& file) const {
    const bool may_be_in_doubt = !file.changed && (reconfigured_ || lesson_.doubted.contains(file.path));
    const Product* product = may_be_in_doubt ? graph_.Find(file.path) : nullptr;
    const bool is_tracked =
        product != nullptr && product->step->role == Role::kRecipe && product->step->parent->tracks_commands();
    return is_tracked ? product->step.get() : nullptr;
  }

  // A tool that tracks commands confirms a file by checking it as a target.
  void ConfirmTargets(std::size_t index) {
    const StepPointer& tool = steps_[index].known;
    std::optional<RuleTargets> targets;
    for (const auto& used : seen_.steps[index].uses) {
      const File& file = files_[used.first];
      KnownStep* recipe = RecipeToConfirm(file);
      if (recipe != nullptr && tool->role == Role::kNinja && !targets) {
        targets = TargetsOf(seen_.steps[index]);
      }
      if (recipe != nullptr && (!targets || targets->Has(sources_.Absolute(file.path)))) {
        recipe->parent = tool;
        recipe->build = lesson_.build;
        NoteMaker(index);
      }
    }
  }

  void Confirm(std::size_t index) {
    const Taught& step = steps_[index];
    if (step.known->tracks_commands()) {
      ConfirmTargets(index);
    } else if (step.known->role == Role::kConfigure && step.wrote) {  // Otherwise it only checked the files' times.
      ConfirmConfigured(index);
    }
  }

  std::uint32_t IdOf(File& file, Kind kind) {
    std::optional<std::uint32_t>& id = file.ids.at(static_cast<int>(kind));
    if (!id) {
      const std::string path = kind == Kind::kProgram ? std::string(BaseName(file.path)) : file.path;
      id = graph_.Intern({kind, path, VersionIn(graph_, versions_, kind, path)});
    }
    return *id;
  }

  bool IsMadeBy(const File& file, const KnownStep& step) const {
    const Product* product = file.is_source ? nullptr : graph_.Find(file.path);
    return product != nullptr && product->step.get() == &step;
  }

  // Only a recipe can be misled by a product that comes later. A script that looks for one is deciding whether to make
  // it.
  static std::optional<Kind> KindOfSearch(const File& file, const KnownStep& step) {
    if (step.tracks_commands() || file.changed) {
      return std::nullopt;
    }
    const bool missed_by_recipe = step.role == Role::kRecipe && file.now.mode == 0;
    return IsOutside(file.path) || missed_by_recipe ? Kind::kType : Kind::kSourceType;
  }

  void AddNeeds(File& file, unsigned uses, KnownStep& step) {
    const bool outside = IsOutside(file.path);
    const bool is_leftover = file.changed && !file.is_source && graph_.Find(file.path) == nullptr;
    if ((uses & Use::kFollowed) != 0 && !is_leftover) {
      step.needs.push_back(IdOf(file, Kind::kLink));
    }
    const bool is_temporary_folder = outside && (file.now.mode & S_ISVTX) != 0;  // CUDA's tools list it.
    if ((uses & Use::kListed) != 0 && !step.tracks_commands() && !file.changed && !is_temporary_folder) {
      step.needs.push_back(IdOf(file, outside ? Kind::kNames : Kind::kSourceNames));
    }
    const bool may_be_on_path =
        (uses & Use::kExecuted) != 0 || ((uses & Use::kFollowed) != 0 && Contains(file.path, "bin/"));
    if (may_be_on_path && outside && file.now.mode != 0) {
      step.needs.push_back(IdOf(file, Kind::kProgram));
    }
    if ((uses & Use::kContent) != 0 && file.now.regular()) {
      if (!is_leftover && !IsMadeBy(file, step)) {
        step.needs.push_back(IdOf(file, Kind::kContent));
      }
    } else if (const std::optional<Kind> kind = KindOfSearch(file, step)) {
      step.needs.push_back(IdOf(file, *kind));
    }
  }

  void CollectNeeds(std::size_t index) {
    KnownStep& step = *steps_[index].known;
    for (const auto& [file, uses] : seen_.steps[index].uses) {
      if (files_[file].counts) {
        AddNeeds(files_[file], uses, step);
      }
      const bool runs_build_script =
          (uses & Use::kExecuted) != 0 && BaseName(files_[file].path) == "build-script-build";
      if (const Product* script = runs_build_script ? graph_.Find(files_[file].path) : nullptr) {
        steps_[index].stands_for = script->step;
      }
    }
    SortUnique(step.needs);
  }

  // A file that is gone, or that this step has written over, can no longer speak for the steps that wrote it before.
  void TakeOverHandedNeeds(std::size_t index) {
    KnownStep& step = *steps_[index].known;
    if (step.tracks_commands()) {
      return;  // What Ninja takes from a recipe is its list of headers.
    }
    for (const auto& [place, uses] : seen_.steps[index].uses) {
      const File& file = files_[place];
      const bool was_handed = (uses & (Use::kContent | Use::kAppended)) != 0 && file.changed;
      if (!was_handed || (graph_.Find(file.path) != nullptr && !IsMadeBy(file, step))) {
        continue;
      }
      for (const std::size_t writer : file.writers) {
        AddAll(steps_[writer].known->needs, step.needs);
      }
      const auto old = learned_.overwritten.find(file.path);
      if (old != learned_.overwritten.end() && !lesson_.doubted.contains(file.path)) {
        AddAll(old->second.step->needs, step.needs);
      }
    }
  }

  // What `maker` takes over from a step that works for it. It must not come to depend on its own products.
  Ids NeedsApartFromProductsOf(const KnownStep& step, const KnownStep& maker) const {
    Ids needs = step.needs;
    std::erase_if(needs, [&](std::uint32_t id) {
      const Product* product = graph_.Find(graph_.dependency(id).path);
      return product != nullptr && product->step.get() == &maker;
    });
    return needs;
  }

  // Cargo runs a build script again only when it is told to, or when it has had to compile the script again. So the
  // script's run and its compiling are one step.
  void JoinBuildScript(const Taught& run) {
    AddAll(NeedsApartFromProductsOf(*run.known, *run.stands_for), run.stands_for->needs);
    for (const std::string& path : learned_.made) {
      StepPointer& maker = graph_.products.at(path).step;
      maker = maker == run.known ? run.stands_for : maker;
    }
  }

  // A step that makes nothing has only its output to give, as `$(shell …)` and try_compile do.
  void HandNeedsUp(std::size_t index) {
    const Taught& step = steps_[index];
    Taught& parent = steps_[seen_.steps[index].parent];
    parent.has_later_maker = parent.has_later_maker || step.made_something;
    if (step.stands_for) {
      return JoinBuildScript(step);
    }
    if (step.made_something) {
      return;
    }
    for (KnownStep* above = parent.known.get(); above != nullptr; above = above->parent.get()) {
      if (above->role == Role::kConfigure) {
        return AddAll(NeedsApartFromProductsOf(*step.known, *above), above->needs);
      }
    }
    const bool shapes_recipes = parent.known->role == Role::kMake && !step.wrote && parent.has_later_maker;
    if (shapes_recipes || (!IsScheduler(parent.known->role) && !step.known->tracks_commands())) {
      AddAll(step.known->needs, parent.known->needs);
    }
  }

  // What a step reads of its recipes' own products comes after them, unless it is a Makefile that make has had made.
  void SetPassedOn(std::size_t index) {
    KnownStep& step = *steps_[index].known;
    if (step.role == Role::kRecipe && !steps_[index].has_later_maker) {
      return;
    }
    std::ranges::copy_if(step.needs, std::back_inserter(step.passed_on), [&](std::uint32_t id) {
      const Dependency& need = graph_.dependency(id);
      const Product* product = graph_.Find(need.path);
      if (product == nullptr || product->step->role != Role::kRecipe) {
        return true;
      }
      return step.role == Role::kMake && !IsDependencyList(need.path) && !IsCompiledFile(sources_.Absolute(need.path));
    });
  }

  const Lesson& lesson_;
  const Observation& seen_;
  const Versions& versions_;
  const Sources& sources_;
  StepGraph& graph_;
  std::vector<File> files_;    // As in the observation.
  std::vector<Taught> steps_;  // Likewise.
  bool reconfigured_ = false;
  Learned learned_;
};

}  // namespace

Learned Learn(const Lesson& lesson, const Versions& versions, StepGraph& graph) {
  return Learner(lesson, versions, graph).Learn();
}

}  // namespace assay
