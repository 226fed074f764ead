// In device code, the small number that keeps a divisor or a root away from zero, made zero. A test misses it unless
// some input is constant or tiny.
#include "tools/assay/base/regex.h"
#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

constexpr double kLargestEpsilon = 1e-4;

bool IsTinyLiteral(CXCursor value) {
  if (value.kind != CXCursor_FloatingLiteral) {
    return false;
  }
  const Owned<CXEvalResult> result(clang_Cursor_Evaluate(value), clang_EvalResult_dispose);
  const double number = result ? clang_EvalResult_getAsDouble(result.get()) : 0;
  return number > 0 && number <= kLargestEpsilon;
}

// A variable such as `var_eps` may hold the sum, and not the epsilon.
bool IsNamedEpsilon(const Visited& in, CXCursor value) {
  if (!IsAny(value.kind, {CXCursor_DeclRefExpr, CXCursor_MemberRefExpr, CXCursor_CallExpr}) ||
      !Regex(R"((?:(?:^|_)(?:eps|EPS)|Eps)(?i:ilon)?_?\d*$)").Search(Spelling(value))) {
    return false;
  }
  const CXCursor first_value = clang_Cursor_getVarDeclInitializer(clang_getCursorReferenced(value));
  const std::optional<Binary> sum = BinaryOf(in, Unbracketed(first_value));
  return !sum || sum->spelling != "+";
}

// `eps`, `1e-6f`, or a product such as `n * eps`. A tiny factor that has no such name is a scale.
bool IsEpsilon(const Visited& in, CXCursor operand) {
  const CXCursor value = Unbracketed(operand);
  const std::optional<Binary> product = BinaryOf(in, value);
  if (product && product->spelling == "*") {
    return IsNamedEpsilon(in, Unbracketed(product->left)) || IsNamedEpsilon(in, Unbracketed(product->right));
  }
  return IsTinyLiteral(value) || IsNamedEpsilon(in, value);
}

// The operands of a sum or of a maximum.
Cursors Operands(const Node& node) {
  if (const std::optional<Binary> binary = BinaryOf(node.in, node.cursor)) {
    return Has({"+", "+="}, binary->spelling) ? Cursors{binary->left, binary->right} : Cursors();
  }
  if (Has({"max", "fmax", "fmaxf"}, node.Callee()) && clang_Cursor_getNumArguments(node.cursor) == 2) {
    return {clang_Cursor_getArgument(node.cursor, 0), clang_Cursor_getArgument(node.cursor, 1)};
  }
  return {};
}

}  // namespace

void DropEpsilon(const Node& node) {
  if (!node.context.device) {
    return;
  }
  for (const CXCursor cursor : Operands(node)) {
    const Node operand = node.At(Bare(cursor));
    const CXType type = TypeOf(operand.cursor);
    const bool is_target =
        node.cursor.kind == CXCursor_CompoundAssignOperator && operand.range.begin == node.range.begin;
    if (operand.range && !is_target && IsFloating(type) && IsEpsilon(node.in, operand.cursor)) {
      operand.Offer("drop_epsilon", type.kind == CXType_Float ? "0.0F" : "0.0");
    }
  }
}

}  // namespace assay::mutgen
