// In device code, a test that keeps a thread's index inside a bound, made to let every thread through. A test misses
// it when its sizes are multiples of the block's, or when nothing watches the memory past the end.
#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

// Whether the value comes from threadIdx or blockIdx, through the first values of any variables.
bool IsOfThread(CXCursor value) {
  Cursors seen;
  for (Cursors waiting = {value}; !waiting.empty();) {
    const Cursors parts = Descendants(waiting.back());
    waiting.pop_back();
    for (const CXCursor part : parts) {
      const CXCursor named = clang_getCursorReferenced(part);
      const auto is_named = [named](CXCursor other) { return clang_equalCursors(named, other) != 0; };
      if (part.kind != CXCursor_DeclRefExpr || named.kind != CXCursor_VarDecl || std::ranges::any_of(seen, is_named)) {
        continue;
      }
      if (Has({"threadIdx", "blockIdx"}, Spelling(named))) {
        return true;
      }
      seen.push_back(named);
      waiting.push_back(named);
    }
  }
  return false;
}

bool OnlyLeaves(CXCursor statement) {
  const Cursors parts = statement.kind == CXCursor_CompoundStmt ? Children(statement) : Cursors{statement};
  return parts.size() == 1 &&
         IsAny(parts.front().kind, {CXCursor_ReturnStmt, CXCursor_ContinueStmt, CXCursor_BreakStmt});
}

// What a comparison says of a thread that is inside the bound. Nothing if it is no such test. One against a constant
// picks some threads for a task, as `lane < 16` does.
std::optional<bool> WhenInside(const Binary& comparison) {
  // Both have one type, which libclang does not give for `threadIdx.x`.
  const bool of_integers = IsInteger(TypeOf(comparison.left)) || IsInteger(TypeOf(comparison.right));
  if (!of_integers || !Has({"<", "<=", ">", ">="}, comparison.spelling)) {
    return std::nullopt;
  }
  const bool is_less = comparison.spelling.starts_with('<');
  if (IsOfThread(comparison.left)) {
    return LooksConstant(comparison.right) ? std::nullopt : std::optional(is_less);
  }
  if (IsOfThread(comparison.right) && !LooksConstant(comparison.left)) {
    return !is_less;
  }
  return std::nullopt;
}

// Whether a condition with this value sends the thread to the work, and not away from it.
bool LeadsToWork(const Node& condition, bool value) {
  const Cursors parts = Children(condition.parent);
  const auto place =
      std::ranges::find(parts, condition.range.begin, [&](CXCursor part) { return condition.in.RangeOf(part).begin; });
  const auto branches = parts.end() - place - 1;
  return branches == 2 || (branches == 1 && OnlyLeaves(parts.back()) != value);
}

}  // namespace

void DropGuard(const Node& node) {
  const bool chooses = IsAny(node.parent.kind, {CXCursor_IfStmt, CXCursor_ConditionalOperator});
  if (!node.context.device || node.role != Role::kCondition || !chooses) {
    return;
  }
  for (Cursors tests = {node.cursor}; !tests.empty();) {
    const Node test = node.At(Unbracketed(tests.back()));
    tests.pop_back();
    const std::optional<Binary> binary = BinaryOf(node.in, test.cursor);
    if (!binary || !test.range) {
      continue;
    }
    if (Has({"&&", "||"}, binary->spelling)) {
      tests.insert(tests.end(), {binary->left, binary->right});
    } else if (const std::optional<bool> inside = WhenInside(*binary); inside && LeadsToWork(node, *inside)) {
      test.Offer("drop_guard", *inside ? "true" : "false");
    }
  }
}

}  // namespace assay::mutgen
