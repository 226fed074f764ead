// A launch with one block too few.
#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

Range InChevrons(const Node& node) {
  const std::size_t kernel_end = node.in.RangeOf(node.children.front()).end;
  if (kernel_end <= node.range.begin || kernel_end > node.range.end) return {};
  const std::string_view rest = node.Code({kernel_end, node.range.end});
  if (!Trim(rest).starts_with("<<<")) return {};
  const std::vector<Range> settings = node.List(kernel_end + rest.find("<<<") + 3, ">>>");
  return settings.empty() ? Range() : settings.front();
}

// Of cudaLaunchKernel, or of a project's own function that launches.
Range AsArgument(const Node& node) {
  const CXCursor callee = clang_getCursorReferenced(node.cursor);
  for (int i = 0; i < clang_Cursor_getNumArguments(callee) && node.Code(node.range).ends_with(')'); ++i) {
    const CXCursor parameter = clang_Cursor_getArgument(callee, i);
    const std::string name = Spelling(parameter);
    if ((name.starts_with("grid") || name.ends_with("locks") || name == "block_nums") &&
        Contains(Take(clang_getTypeSpelling(TypeOf(parameter))), "dim3")) {
      return node.in.RangeOf(clang_Cursor_getArgument(node.cursor, i));
    }
  }
  return {};
}

}  // namespace

void ShortenGrid(const Node& node) {
  if (node.cursor.kind != CXCursor_CallExpr || node.children.empty()) return;
  Node grid = node;
  grid.range = InChevrons(node) ? InChevrons(node) : AsArgument(node);
  if (grid.range) grid.Offer("short_grid", fmt::format("[](dim3 grid) {{ return --grid.x, grid; }}({})", grid.Text()));
}

}  // namespace assay::mutgen
