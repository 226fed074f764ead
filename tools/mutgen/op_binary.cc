// Swaps of a binary operator.
#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

struct Swap {
  std::string_view from, to;
  const char* mutator;
};

constexpr Swap kSwaps[] = {
    {"==", "!=", "relational"}, {"!=", "==", "relational"}, {"<", ">=", "relational"},  {"<=", ">", "relational"},
    {">", "<=", "relational"},  {">=", "<", "relational"},  {"<", "<=", "boundary"},    {"<=", "<", "boundary"},
    {">", ">=", "boundary"},    {">=", ">", "boundary"},    {"+", "-", "arithmetic"},   {"-", "+", "arithmetic"},
    {"*", "/", "arithmetic"},   {"/", "*", "arithmetic"},   {"%", "/", "arithmetic"},   {"+=", "-=", "arithmetic"},
    {"-=", "+=", "arithmetic"}, {"*=", "/=", "arithmetic"}, {"/=", "*=", "arithmetic"}, {"%=", "/=", "arithmetic"},
    {"&&", "||", "logical"},    {"||", "&&", "logical"},    {"&", "|", "bitwise"},      {"|", "&", "bitwise"},
    {"^", "&", "bitwise"},      {"<<", ">>", "bitwise"},    {">>", "<<", "bitwise"},    {"&=", "|=", "bitwise"},
    {"|=", "&=", "bitwise"},    {"^=", "&=", "bitwise"},    {"<<=", ">>=", "bitwise"},  {">>=", "<<=", "bitwise"},
};

// The swaps among these change precedence.
bool IsConnective(const Visited& in, CXCursor cursor) {
  const std::optional<Binary> binary = BinaryOf(in, Bare(cursor));
  return binary && Has({"&&", "||", "&", "|", "^"}, binary->spelling);
}

bool IsNumber(CXType type) { return IsInteger(type) || IsFloating(type); }

// Whether the types allow the other operator. What a template leaves open is left to the compiler.
bool Allows(const Node& node, const Binary& binary, const Swap& swap) {
  const CXType left = TypeOf(Bare(binary.left)), right = TypeOf(Bare(binary.right)), result = TypeOf(node.cursor);
  const std::string_view mutator = swap.mutator;
  if (mutator == "relational" || mutator == "boundary" || mutator == "logical") {
    return node.cursor.kind != CXCursor_CallExpr || IsAny(result.kind, {CXType_Bool, CXType_Dependent});
  }
  if (IsAddress(right)) return false;
  if (node.cursor.kind != CXCursor_CallExpr && result.kind != CXType_Dependent) return true;
  const auto is_text = [](CXType type) { return Contains(Take(clang_getTypeSpelling(type)), "string"); };
  if (is_text(left) || is_text(right) || Contains(node.Code(node.range), "\"")) return false;
  // Classes give `<<` to streams, `|` to ranges, `+` to text and `/` to paths.
  if (result.kind == CXType_Dependent) return mutator == "arithmetic" || IsNumber(left) || IsNumber(right);
  const auto same = [](CXType a, CXType b) {
    return clang_equalTypes(clang_getUnqualifiedType(a), clang_getUnqualifiedType(b)) != 0;
  };
  return mutator == "arithmetic" && same(left, right) && same(left, result) &&
         !Contains(Take(clang_getTypeSpelling(left)), "path");
}

}  // namespace

void SwapBinary(const Node& node) {
  const std::optional<Binary> binary = BinaryOf(node.in, node.cursor);
  if (!binary) return;
  const bool overloaded = node.cursor.kind == CXCursor_CallExpr;
  for (const Swap& swap : kSwaps) {
    if (swap.from != binary->spelling || !Allows(node, *binary, swap)) continue;
    std::string text = node.With(binary->token, swap.to);
    if (overloaded && swap.mutator == std::string_view("relational")) {
      text = "!(" + node.Text() + ")";  // A class need not have the opposite operator.
    } else if (IsConnective(node.in, node.cursor)) {
      const auto operand = [&](CXCursor side) {
        const std::string written = node.Text(node.in.RangeOf(side));
        return IsConnective(node.in, side) ? "(" + written + ")" : written;
      };
      text = operand(binary->left) + node.Text({node.in.RangeOf(binary->left).end, binary->token.begin}) +
             std::string(swap.to) + node.Text({binary->token.end, node.in.RangeOf(binary->right).begin}) +
             operand(binary->right);
      if (IsConnective(node.in, node.parent)) text = "(" + text + ")";
    } else if (node.Code({binary->token.end, binary->token.end + 1}).find_first_of("+-*&") == 0 ||
               node.Code({binary->token.begin - 1, binary->token.begin}).find_first_of("+-") == 0) {
      text = node.With(binary->token, fmt::format(" {} ", swap.to));  // a+-b must not become a--b, nor a**p a comment.
    }
    node.Offer(swap.mutator, text, node.role == Role::kStatement ? Form::kStatement : Form::kValue);
  }
}

}  // namespace assay::mutgen
