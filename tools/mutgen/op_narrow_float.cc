// In device code, an accumulator or an intermediate value kept in a narrower type: a float as a bfloat16, and a double
// as a float. A test whose tolerance is too wide misses it.
#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

// It rounds the bits, since the file may lack cuda_bf16.h. Infinities and NaNs stay as they are.
constexpr const char* kToBfloat16 =
    "[](float to_bfloat16) { union { float f; unsigned u; } as_ = {to_bfloat16}; "
    "if (as_.u << 1 < 0xFF000000U) { as_.u = (as_.u + 0x7FFFU + (as_.u >> 16 & 1)) & 0xFFFF0000U; } return as_.f; }";

bool CanNarrow(CXType type) { return IsAny(type.kind, {CXType_Float, CXType_Double}); }

std::string Narrowed(CXType type, const std::string& value) {
  return type.kind == CXType_Float ? fmt::format("{}({})", kToBfloat16, value)
                                   : fmt::format("(double)(float)({})", value);
}

// A value that is only loaded, converted or passed on may have been that narrow all along.
bool IsComputed(const Node& node) {
  if (const std::optional<Binary> binary = BinaryOf(node.in, node.cursor)) {
    return Has({"+", "-", "*", "/"}, binary->spelling);
  }
  const std::string callee = node.Callee();
  const auto is_in_name = [&](const char* part) { return Contains(callee, part); };
  return !callee.empty() &&
         std::ranges::none_of(std::array{"float", "f32", "cast", "load", "__ld", "__shfl", "max", "min", "abs"},
                              is_in_name);
}

// `sum += x`, or `sum = fmaf(a, b, sum)`. The target is written twice, so it must have no effect of its own.
bool Accumulates(const Node& node, const Binary& assignment) {
  const std::string_view target = node.Code(node.in.RangeOf(assignment.left));
  if (Contains(target, "(") || Contains(target, "++") || Contains(target, "--")) {
    return false;
  }
  if (assignment.spelling != "=") {
    return Has({"+=", "-="}, assignment.spelling);
  }
  const Node value = node.At(Bare(assignment.right));
  const auto is_target = [&](CXCursor part) { return node.Code(node.in.RangeOf(part)) == target; };
  return value.range && IsComputed(value) && std::ranges::any_of(Descendants(value.cursor), is_target);
}

}  // namespace

void NarrowFloat(const Node& node) {
  if (!node.context.device) {
    return;
  }
  if (node.Initializes() && CanNarrow(TypeOf(node.parent)) && IsComputed(node) && !LooksConstant(node.cursor)) {
    return node.Offer("narrow_float", Narrowed(TypeOf(node.parent), node.Text()));
  }
  if (node.role != Role::kStatement || !node.context.in_loop) {
    return;
  }
  const std::optional<Binary> assignment = BinaryOf(node.in, node.cursor);
  if (assignment && CanNarrow(TypeOf(assignment->left)) && Accumulates(node, *assignment)) {
    const std::string target = node.Text(node.in.RangeOf(assignment->left));
    node.Offer("narrow_float",
               fmt::format("{}, {} = {}", node.Text(), target, Narrowed(TypeOf(assignment->left), target)),
               Form::kStatement);
  }
}

}  // namespace assay::mutgen
