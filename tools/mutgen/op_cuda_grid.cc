// A launch with one block too few.
#include "tools/mutgen/node.h"

namespace assay::mutgen {

void ShortenGrid(const Node& node) {
  if (node.cursor.kind != CXCursor_CallExpr || node.children.empty()) return;
  const std::size_t kernel_end = node.in.RangeOf(node.children.front()).end;
  if (kernel_end <= node.range.begin || kernel_end > node.range.end) return;
  const std::string_view rest = node.Code({kernel_end, node.range.end});
  if (!Trim(rest).starts_with("<<<")) return;
  const std::vector<Range> settings = node.List(kernel_end + rest.find("<<<") + 3, ">>>");
  if (settings.empty() || !settings.front()) return;
  Node grid = node;
  grid.range = settings.front();
  grid.Offer("short_grid", fmt::format("[](dim3 grid) {{ return --grid.x, grid; }}({})", grid.Text()));
}

}  // namespace assay::mutgen
