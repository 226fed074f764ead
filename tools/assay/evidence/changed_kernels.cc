#include "tools/assay/evidence/changed_kernels.h"

#include <algorithm>

#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

using records::KernelUse;

std::string KernelTable(const Evidence& evidence, bool lacking) {
  std::vector<Strings> rows = {{"Kernel", "Change", "Status", "Source", "Gates", "Tests", "Excuse", "Note"}};
  for (const KernelUse& kernel : evidence.changed_kernels) {
    if (kernel.lacking() == lacking) {
      rows.push_back({Whole(kernel.kernel), Whole(kernel.change), std::string(Name(kernel.status)),
                      kernel.file.empty() ? "" : Whole(fmt::format("{}:{}", kernel.file, kernel.line)),
                      Whole(Join(kernel.gates)), Whole(Join(kernel.tests)), Whole(kernel.excuse),
                      Whole(kernel.reason)});
    }
  }
  DropEmptyColumns(rows, 3);
  return rows.size() > 1 ? MarkdownTable(rows) : "";
}

}  // namespace

std::string UnlaunchedKernelSection(const Evidence& evidence) {
  std::int64_t lacking = 0;
  Strings notes;
  for (const records::KernelCoverage& comparison : evidence.comparisons) {
    lacking += std::ssize(comparison.lacking_ids);
    if (!comparison.gaps.empty()) {
      notes.push_back("Not all launches are known: " + Whole(Join(comparison.gaps)));
    }
  }
  if (lacking == 0) {
    return "";
  }
  if (const auto shown = std::ranges::count_if(evidence.changed_kernels, &KernelUse::lacking); shown < lacking) {
    notes.push_back(fmt::format("{} of them had no room for a row", lacking - shown));
  }
  return fmt::format("**No passing gate launched {}**\n\n{}{}", Count(lacking, "changed kernel"),
                     KernelTable(evidence, true), Bullets(notes));
}

std::string ChangedKernelSection(const Evidence& evidence) {
  Strings items;
  for (const records::KernelCoverage& comparison : evidence.comparisons) {
    items.push_back(fmt::format("Since {}: {}", Whole(comparison.base.substr(0, 12)), Whole(comparison.reason)));
    if (!comparison.by_source.empty()) {
      items.push_back("CUDA kernels were compared by their source: " + Whole(comparison.by_source));
    }
  }
  const auto is_excused = [](const KernelUse& kernel) {
    return !kernel.excuse.empty() && kernel.status != records::LaunchStatus::kLaunched;
  };
  const auto excused = std::ranges::count_if(evidence.changed_kernels, is_excused);
  return Folded(excused == 0 ? "Changed kernels" : fmt::format("Changed kernels: {} excused", excused),
                Bullets(items) + KernelTable(evidence, false));
}

}  // namespace assay
