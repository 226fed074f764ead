#include "tools/assay/cli/show_comparison.h"

#include "tools/assay/compare/series.h"

namespace assay {

void ShowComparison(const records::Comparison& found, Console& console) {
  const std::string word(Name(found.change));
  const std::string figures = fmt::format("{:.4g} ms to {:.4g} ms, x{:.3f} ({:.3f} to {:.3f})", found.base_ms,
                                          found.new_ms, found.ratio, found.ratio_low, found.ratio_high);
  console.Emit(found);
  console.Row({word, found.arm, found.ratio > 0 ? figures : "", found.reason}, {12, 24}, word, VerdictOf(found.change));
}

}  // namespace assay
