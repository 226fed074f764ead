#include "tools/assay/kernels/source_change.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/kernels/declared.h"
#include "tools/assay/kernels/triton_edits.h"

namespace assay {
namespace {

bool IsPython(std::string_view path) { return path.ends_with(".py"); }
bool IsCLike(std::string_view path) { return MayDeclareKernels(path) && !IsPython(path); }

// Removing an excuse alters no kernel, but it does change what a comparison finds.
std::string ExcusesIn(const SourceFiles& files, const std::string& path) {
  std::string excuses;
  for (const DeclaredKernel& kernel : DeclaredKernels(path, files.at(path))) {
    excuses += kernel.excuse.empty() ? "" : kernel.name + '\0' + kernel.excuse + '\0';
  }
  return excuses;
}

}  // namespace

SourceChange::SourceChange(const SourceSide& before, const SourceSide& after)
    : c_texts_(before, after, IsCLike),
      cuda_before_(before.tree, c_texts_.before()),
      cuda_after_(after.tree, c_texts_.after()) {
  const Tree changed = Differences(before.tree, after.tree);
  std::string text;
  for (const Entry& entry : changed) {
    if (!entry.submodule() && !cuda_before_.paths().contains(entry.path) && !cuda_after_.paths().contains(entry.path)) {
      continue;
    }
    touched_.push_back(entry.path);
    for (const Tree* tree : {&before.tree, &after.tree}) {
      const Entry* side = FindEntry(*tree, entry.path);
      AppendEntry(text, side != nullptr ? *side : Entry{entry.path});
    }
  }
  if (std::ranges::any_of(changed, IsPython, &Entry::path)) {
    const SourceTexts python(before, after, IsPython);
    triton_ = EditedTritonKernels(python);
    for (const EditedKernel& kernel : triton_) {
      text += kernel.name + '\0' + kernel.file + '\0' + kernel.sha256;
      if (!Has(touched_, kernel.file)) {
        touched_.push_back(kernel.file);
        text += ExcusesIn(python.after(), kernel.file);
      }
    }
  }
  id_ = Sha256(text);
}

}  // namespace assay
