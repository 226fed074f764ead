// A product that is in doubt after a change of configuration is good again once its tool has looked after it.
#include <algorithm>

#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/lesson_notes.h"
#include "tools/assay/sandbox/rule_targets.h"

namespace assay {
namespace {

class Confirmer {
 public:
  Confirmer(LessonNotes& notes, StepGraph& graph) : notes_(notes), graph_(graph) {}

  void ConfirmAll() {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      Confirm(i);
    }
  }

 private:
  RuleTargets TargetsOf(const Step& step) const {
    RuleTargets targets;
    for (const auto& [index, uses] : step.uses) {
      const NotedFile& file = files_[index];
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
    return std::ranges::any_of(
        steps_, [](const NotedStep& step) { return step.known->role == Role::kConfigure && step.wrote; });
  }

  // CMake confirms a file by comparing it with what it would write. What was not in doubt keeps its maker, since a run
  // that finds a cache skips checks that the first one made.
  void ConfirmConfigured(std::size_t index) {
    for (const auto& [place, uses] : seen_.steps[index].uses) {
      const NotedFile& file = files_[place];
      const bool was_compared = !file.changed && (uses & Use::kRead) != 0 && lesson_.doubted.contains(file.path);
      const Product* product = was_compared ? graph_.Find(file.path) : nullptr;
      if (product != nullptr && product->step->role == Role::kConfigure) {
        graph_.products.at(file.path).step = steps_[index].known;
        notes_.NoteMaker(index);
      }
    }
  }

  // Null unless the file is the unchanged product of a tracked recipe that may be in doubt.
  KnownStep* RecipeToConfirm(const NotedFile& file) const {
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
      const NotedFile& file = files_[used.first];
      KnownStep* recipe = RecipeToConfirm(file);
      if (recipe != nullptr && tool->role == Role::kNinja && !targets) {
        targets = TargetsOf(seen_.steps[index]);
      }
      if (recipe != nullptr && (!targets || targets->Has(sources_.Absolute(file.path)))) {
        recipe->parent = tool;
        recipe->build = lesson_.build;
        notes_.NoteMaker(index);
      }
    }
  }

  void Confirm(std::size_t index) {
    const NotedStep& step = steps_[index];
    if (step.known->tracks_commands()) {
      ConfirmTargets(index);
    } else if (step.known->role == Role::kConfigure && step.wrote) {  // Otherwise it only checked the files' times.
      ConfirmConfigured(index);
    }
  }

  LessonNotes& notes_;
  StepGraph& graph_;
  const Lesson& lesson_ = notes_.lesson;
  const Observation& seen_ = lesson_.observation;
  const Sources& sources_ = notes_.versions.sources();
  std::vector<NotedFile>& files_ = notes_.files;
  std::vector<NotedStep>& steps_ = notes_.steps;
  const bool reconfigured_ = HasReconfigured();
};

}  // namespace

void ConfirmProducts(LessonNotes& notes, StepGraph& graph) { Confirmer(notes, graph).ConfirmAll(); }

}  // namespace assay
