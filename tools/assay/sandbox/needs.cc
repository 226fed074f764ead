// Turns what each step did with files into the dependencies by which its products go stale.
#include <sys/stat.h>

#include <algorithm>

#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/lesson_notes.h"
#include "tools/assay/sandbox/staleness.h"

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

class NeedCollector {
 public:
  NeedCollector(LessonNotes& notes, const Learned& learned, StepGraph& graph)
      : notes_(notes), graph_(graph), learned_(learned) {}

  void CollectAll() {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      CollectNeeds(i);
    }
    AddAll({graph_.Intern({Kind::kBuild, lesson_.build})}, steps_.front().known->needs);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      TakeOverHandedNeeds(i);
    }
    for (std::size_t i = steps_.size() - 1; i > 0; --i) {
      HandNeedsUp(i);
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      SetPassedOn(i);
    }
  }

 private:
  std::uint32_t IdOf(NotedFile& file, Kind kind) {
    std::optional<std::uint32_t>& id = file.ids.at(static_cast<int>(kind));
    if (!id) {
      const std::string path = kind == Kind::kProgram ? std::string(BaseName(file.path)) : file.path;
      id = graph_.Intern({kind, path, VersionIn(graph_, notes_.versions, kind, path)});
    }
    return *id;
  }

  bool IsMadeBy(const NotedFile& file, const KnownStep& step) const {
    const Product* product = file.is_source ? nullptr : graph_.Find(file.path);
    return product != nullptr && product->step.get() == &step;
  }

  // Only a recipe can be misled by a product that comes later. A script that looks for one is deciding whether to make
  // it.
  static std::optional<Kind> KindOfSearch(const NotedFile& file, const KnownStep& step) {
    if (step.tracks_commands() || file.changed) {
      return std::nullopt;
    }
    const bool missed_by_recipe = step.role == Role::kRecipe && file.now.mode == 0;
    return IsOutside(file.path) || missed_by_recipe ? Kind::kType : Kind::kSourceType;
  }

  static bool ReliesOnListing(const NotedFile& file, unsigned uses, const KnownStep& step) {
    const bool is_temporary_folder = IsOutside(file.path) && (file.now.mode & S_ISVTX) != 0;  // CUDA's tools list it.
    return (uses & Use::kListed) != 0 && !step.tracks_commands() && !file.changed && !is_temporary_folder;
  }

  static bool MayHaveComeFromPath(const NotedFile& file, unsigned uses) {
    const bool is_link_to_program = (uses & Use::kFollowed) != 0 && Contains(file.path, "bin/");
    return ((uses & Use::kExecuted) != 0 || is_link_to_program) && IsOutside(file.path) && file.now.mode != 0;
  }

  void AddNeeds(NotedFile& file, unsigned uses, KnownStep& step) {
    const bool is_leftover = file.changed && !file.is_source && graph_.Find(file.path) == nullptr;
    if ((uses & Use::kFollowed) != 0 && !is_leftover) {
      step.needs.push_back(IdOf(file, Kind::kLink));
    }
    if (ReliesOnListing(file, uses, step)) {
      step.needs.push_back(IdOf(file, IsOutside(file.path) ? Kind::kNames : Kind::kSourceNames));
    }
    if (MayHaveComeFromPath(file, uses)) {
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
      const NotedFile& file = files_[place];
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
  void JoinBuildScript(const NotedStep& run) {
    AddAll(NeedsApartFromProductsOf(*run.known, *run.stands_for), run.stands_for->needs);
    for (const std::string& path : learned_.made) {
      StepPointer& maker = graph_.products.at(path).step;
      maker = maker == run.known ? run.stands_for : maker;
    }
  }

  // A step that makes nothing has only its output to give, as `$(shell …)` and try_compile do.
  void HandNeedsUp(std::size_t index) {
    const NotedStep& step = steps_[index];
    NotedStep& parent = steps_[seen_.steps[index].parent];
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

  LessonNotes& notes_;
  StepGraph& graph_;
  const Learned& learned_;
  const Lesson& lesson_ = notes_.lesson;
  const Observation& seen_ = lesson_.observation;
  const Sources& sources_ = notes_.versions.sources();
  std::vector<NotedFile>& files_ = notes_.files;
  std::vector<NotedStep>& steps_ = notes_.steps;
};

}  // namespace

void CollectNeeds(LessonNotes& notes, const Learned& learned, StepGraph& graph) {
  NeedCollector(notes, learned, graph).CollectAll();
}

}  // namespace assay
