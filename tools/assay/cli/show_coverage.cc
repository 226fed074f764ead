#include "tools/assay/cli/show_coverage.h"

namespace assay {
namespace {

std::string Details(const KernelUse& kernel) {
  Strings parts = {kernel.change, kernel.reason};
  if (kernel.status == LaunchStatus::kLaunched) {
    parts.push_back("by " + Some(kernel.gates) + (kernel.tests.empty() ? "" : " in " + Some(kernel.tests)));
  } else if (!kernel.excuse.empty()) {
    parts.push_back("excused: " + kernel.excuse);
  }
  std::erase(parts, "");
  return Printable(Join(parts, "; "));
}

Strings RowOf(const KernelUse& kernel) {
  const std::string place = kernel.file.empty() ? "" : fmt::format("{}:{}", kernel.file, kernel.line);
  return {std::string(Name(kernel.status)), Printable(Cut(kernel.kernel, 80)), Printable(place), Details(kernel)};
}

}  // namespace

void ShowCoverage(const Coverage& coverage, bool all, Console& console) {
  std::vector<const KernelUse*> shown;
  std::vector<Strings> rows;
  for (const KernelUse& kernel : coverage.kernels) {
    console.Emit(kernel);
    if (all || kernel.status != LaunchStatus::kLaunched) {
      shown.push_back(&kernel);
      rows.push_back(RowOf(kernel));
    }
  }
  const std::vector<std::size_t> widths = Widths(rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    console.Row(rows[i], widths, rows[i].front(), shown[i]->lacking() ? Verdict::kNotMeasured : Verdict::kPass);
  }
  const KernelCoverage& summary = coverage.summary;
  console.Emit(summary);
  if (!summary.by_source.empty()) {
    console.Remark("note: CUDA kernels were compared by their source: " + Printable(summary.by_source));
  }
  const bool gaps_matter = summary.verdict != Verdict::kPass && !summary.gaps.empty();
  console.Say(
      fmt::format("{}: {}{}", Name(summary.verdict), summary.reason, gaps_matter ? "; " + Some(summary.gaps, 10) : ""));
}

}  // namespace assay
