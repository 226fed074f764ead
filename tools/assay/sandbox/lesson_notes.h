// What the passes of Learn know of one observation. The first finds the products, in learn.cc; then come the two that
// are declared here.
#pragma once

#include <array>

#include "tools/assay/sandbox/learn.h"

namespace assay {

struct NotedFile {
  std::string path;
  bool counts = false;
  bool is_source = false;
  FileStat now;
  bool changed = false;
  bool is_target = false;  // A scheduler looked at it.
  std::vector<std::size_t> writers;
  std::array<std::optional<std::uint32_t>, static_cast<int>(Dependency::Kind::kBuild)>
      ids;  // Of its dependencies, by kind.
};

struct NotedStep {
  StepPointer known;
  bool compiles = false;
  bool wrote = false;
  bool made_something = false;  // It, or a step below it.
  bool has_later_maker = false;
  StepPointer stands_for;  // For cargo's build script: the step that compiled it.
};

struct LessonNotes {
  LessonNotes(const Lesson& taught, const Versions& now);
  // Marks the step, and those above it, as having made something.
  void NoteMaker(std::size_t step);

  const Lesson& lesson;
  const Versions& versions;
  std::vector<NotedFile> files;  // As in the observation.
  std::vector<NotedStep> steps;  // Likewise.
};

// Hands each product in doubt that a build tool was seen to check over to that tool's step.
void ConfirmProducts(LessonNotes& notes, StepGraph& graph);
// Gives each step all that it relied on, by itself or through the steps that worked for it.
void CollectNeeds(LessonNotes& notes, const Learned& learned, StepGraph& graph);

}  // namespace assay
