#include "tools/assay/sandbox/lesson_notes.h"

#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/toolchain/toolchain.h"

namespace assay {
namespace {

NotedFile NoteFile(const SeenFile& seen, const Versions& versions) {
  NotedFile file{versions.sources().Shorten(seen.path)};
  file.counts = !versions.PassesOver(file.path) && !(IsOutside(file.path) && IsInCompilerCache(file.path));
  file.is_source = !IsOutside(file.path) && versions.sources().Has(file.path);
  file.now = seen.written() ? Lstat(seen.path).value_or(FileStat()) : seen.before;
  file.changed = seen.written() && (file.now != seen.before || !seen.existed());
  return file;
}

void NoteUse(NotedFile& file, unsigned uses, NotedStep& step, std::size_t index) {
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
    file.writers.push_back(index);
  }
}

}  // namespace

LessonNotes::LessonNotes(const Lesson& taught, const Versions& now) : lesson(taught), versions(now) {
  for (const SeenFile& seen : lesson.observation.files) {
    files.push_back(NoteFile(seen, versions));
  }
  for (const Step& step : lesson.observation.steps) {
    const StepPointer parent = step.parent < 0 ? nullptr : steps[step.parent].known;
    NotedStep noted{std::make_shared<KnownStep>(KnownStep{step.role, parent, lesson.build, step.arguments})};
    for (const auto& [index, uses] : step.uses) {
      NoteUse(files[index], uses, noted, steps.size());
    }
    steps.push_back(noted);
  }
}

void LessonNotes::NoteMaker(std::size_t step) {
  for (int i = static_cast<int>(step); i >= 0 && !steps[i].made_something; i = lesson.observation.steps[i].parent) {
    steps[i].made_something = true;
  }
}

}  // namespace assay
