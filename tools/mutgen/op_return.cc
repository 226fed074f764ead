// A returned truth value negated, or a number or a pointer made zero.
#include "tools/mutgen/node.h"

namespace assay::mutgen {

void ChangeReturn(const Node& node) {
  if (node.role != Role::kReturned || node.cursor.kind == CXCursor_InitListExpr) return;
  const CXType returns = node.context.returns, type = TypeOf(node.cursor);
  const std::string text = node.Text();
  const std::optional<Binary> binary = BinaryOf(node.in, node.cursor);
  if (binary && Has({"==", "!=", "<", "<=", ">", ">="}, binary->spelling)) return;  // `relational` makes that mutant.
  if (returns.kind == CXType_Bool) {
    node.Offer("return", text == "true" ? "false" : text == "false" ? "true" : "!(" + text + ")", Form::kCondition);
  } else if ((IsInteger(returns) || IsFloating(returns)) && type.kind != CXType_Record) {
    const bool zero = text.find_first_not_of("0.uUlLfF") == std::string::npos && text.find('0') < 2;
    node.Offer("return", zero || text == "'\\0'" ? "1" : "0");
  } else if (returns.kind == CXType_Pointer && IsAddress(type) && text != "NULL") {
    node.Offer("return", "0");
  }
}

}  // namespace assay::mutgen
