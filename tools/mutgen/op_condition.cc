// The condition of an if, a loop or a `?:`, negated.
#include "tools/mutgen/node.h"

namespace assay::mutgen {

void NegateCondition(const Node& node) {
  if (node.role != Role::kCondition) return;
  const std::optional<Binary> binary = BinaryOf(node.in, node.cursor);
  if (binary && Has({"==", "!=", "<", "<=", ">", ">="}, binary->spelling)) return;  // `relational` makes that mutant.
  if (IsAny(node.cursor.kind, {CXCursor_IntegerLiteral, CXCursor_CXXBoolLiteralExpr})) return;
  const bool negated = node.cursor.kind == CXCursor_UnaryOperator && node.Text().starts_with('!');
  node.Offer("negate", negated ? node.Text().substr(1) : "!(" + node.Text() + ")", Form::kCondition);
}

}  // namespace assay::mutgen
