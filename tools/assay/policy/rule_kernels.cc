// Kernels that a change excuses from being launched.
#include "tools/assay/kernels/declared.h"
#include "tools/assay/kernels/source_texts.h"
#include "tools/assay/policy/change.h"

namespace assay {
namespace {

std::vector<DeclaredKernel> ExcusedKernels(const Git& git, Tree entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.submodule() || !MayDeclareKernels(entry.path); });
  const Strings texts = FromGit(git)(entries);
  std::vector<DeclaredKernel> excused;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (DeclaredKernel& kernel : DeclaredKernels(entries[i].path, texts[i])) {
      if (!kernel.excuse.empty()) {
        excused.push_back(std::move(kernel));
      }
    }
  }
  return excused;
}

}  // namespace

void AuditKernels(const AuditedChange& change, Concerns& concerns) {
  std::multiset<std::string> excused_before;
  for (const DeclaredKernel& kernel : ExcusedKernels(change.git, change.files.before)) {
    excused_before.insert(kernel.name);
  }
  for (const DeclaredKernel& kernel : ExcusedKernels(change.git, change.files.after)) {
    if (excused_before.extract(kernel.name).empty()) {
      const std::string detail = fmt::format("{}:{} need not be launched: {}", kernel.file, kernel.line, kernel.excuse);
      concerns.push_back({"kernel_excused", kernel.name, detail, {kernel.file}, false});
    }
  }
}

}  // namespace assay
