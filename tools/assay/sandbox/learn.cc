#include "tools/assay/sandbox/learn.h"

#include "tools/assay/base/hash.h"
#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/lesson_notes.h"

namespace assay {
namespace {

class ProductFinder {
 public:
  ProductFinder(LessonNotes& notes, StepGraph& graph) : notes_(notes), graph_(graph) {}

  Learned Find() {
    for (std::size_t i = 0; i < notes_.files.size(); ++i) {
      NoteWrite(notes_.files[i], lesson_.observation.files[i]);
    }
    learned_.root = steps_.front().known;
    return std::move(learned_);
  }

 private:
  bool IsProduct(const NotedFile& file, const NotedStep& writer) const {
    if (file.now.mode == 0 || file.now.folder() || IsScheduler(writer.known->role)) {
      return false;
    }
    if (!lesson_.is_run || (IsOutside(file.path) && notes_.versions.IsOurs(file.path))) {
      return true;
    }
    const Role role = writer.known->role;
    return role == Role::kConfigure || (role == Role::kRecipe && (writer.compiles || file.is_target));
  }

  // What scripts and CMake write is often written again with the same bytes.
  std::string VersionOfProduct(const NotedFile& file, const KnownStep& step) const {
    constexpr std::int64_t kMostBytes = 16 * kMiB;
    const bool is_hashed = step.role != Role::kRecipe && file.now.regular() && file.now.size <= kMostBytes &&
                           !Contains(file.path, "site-packages/");
    return is_hashed ? Sha256(ReadStart(sources_.Absolute(file.path), file.now.size)) : file.now.Text();
  }

  // A configuration that CMake refused may still be written, and a later build that finds it does not ask again.
  static bool MayPassForFinished(const NotedFile& file, const NotedStep& writer) {
    const KnownStep& step = *writer.known;
    if (step.role == Role::kConfigure) {
      return HoldsConfiguration(file.path);
    }
    const bool is_tracked = step.role == Role::kRecipe && step.parent->tracks_commands();
    return !is_tracked && !writer.compiles;
  }

  void NoteWrite(const NotedFile& file, const SeenFile& seen) {
    if (!file.changed || !file.counts || file.is_source) {
      return;
    }
    const NotedStep& writer = steps_[seen.writer];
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
      if (MayPassForFinished(file, writer)) {
        learned_.unchecked.push_back(file.path);
      }
      notes_.NoteMaker(seen.writer);
    }
  }

  LessonNotes& notes_;
  StepGraph& graph_;
  const Lesson& lesson_ = notes_.lesson;
  const Sources& sources_ = notes_.versions.sources();
  const std::vector<NotedStep>& steps_ = notes_.steps;
  Learned learned_;
};

}  // namespace

Learned Learn(const Lesson& lesson, const Versions& versions, StepGraph& graph) {
  LessonNotes notes(lesson, versions);
  Learned learned = ProductFinder(notes, graph).Find();
  ConfirmProducts(notes, graph);
  CollectNeeds(notes, learned, graph);
  return learned;
}

}  // namespace assay
