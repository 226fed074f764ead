// A call or an assignment that stands as a statement, left out.
#include "tools/mutgen/node.h"

namespace assay::mutgen {

void DropStatement(const Node& node) {
  if (node.role != Role::kStatement) return;
  const std::optional<Binary> binary = BinaryOf(node.in, node.cursor);
  const bool steps = node.cursor.kind == CXCursor_UnaryOperator &&
                     clang_getCursorUnaryOperatorKind(node.cursor) <= CXUnaryOperator_PreDec;
  if (steps || (binary && binary->spelling.ends_with('='))) {
    node.Offer("drop_assignment", "(void)0", Form::kStatement);
  } else if (node.cursor.kind == CXCursor_CallExpr) {
    node.Offer("drop_call", "(void)0", Form::kStatement);
  }
}

}  // namespace assay::mutgen
