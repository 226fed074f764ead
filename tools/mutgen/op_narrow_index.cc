// In device code, an index of 64 bits cut to 32. Only a test on more than two billion elements sees it.
#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

bool IsWide(CXType type) { return IsInteger(type) && clang_Type_getSizeOf(type) == 8; }

// An index outgrows 32 bits by a product, such as a row times a stride.
bool HasProduct(const Visited& in, CXCursor sum) {
  for (Cursors terms = {sum}; !terms.empty();) {
    const CXCursor term = Unbracketed(terms.back());
    terms.pop_back();
    const std::optional<Binary> binary = BinaryOf(in, term);
    if (binary && binary->spelling == "*" && IsWide(TypeOf(term)) && !LooksConstant(term)) {
      return true;
    }
    if (binary && Has({"+", "-"}, binary->spelling)) {
      terms.insert(terms.end(), {binary->left, binary->right});
    }
  }
  return false;
}

// Anywhere else the value is part of a larger index, or is narrowed anyway.
bool IsWholeIndex(const Node& node) {
  if (node.Initializes()) {
    return IsWide(TypeOf(node.parent));
  }
  if (node.parent.kind == CXCursor_ArraySubscriptExpr) {
    return true;
  }
  const std::optional<Binary> outer = BinaryOf(node.in, node.parent);
  if (!outer) {
    return false;
  }
  const CXType left = TypeOf(Bare(outer->left));
  const bool assigns = Has({"=", "+=", "-="}, outer->spelling);
  return IsAddress(left) || (assigns && IsWide(left));
}

}  // namespace

void NarrowIndex(const Node& node) {
  const CXType type = TypeOf(node.cursor);
  if (!node.context.device || !IsWide(type) || !HasProduct(node.in, node.cursor) || !IsWholeIndex(node)) {
    return;
  }
  const bool is_signed = IsAny(type.kind, {CXType_Long, CXType_LongLong});
  const std::string wide = Take(clang_getTypeSpelling(clang_getUnqualifiedType(type)));
  node.Offer("narrow_index", fmt::format("({})({})({})", wide, is_signed ? "int" : "unsigned", node.Text()));
}

}  // namespace assay::mutgen
